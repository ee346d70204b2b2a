"""A process in which TensorFlow 1.15 runs programs, and the pipes to it."""

import importlib
import os
import pickle
import signal
import sys

import numpy as np

from reference.programs import observe

#: Seconds after which TensorFlow counts as having crashed.
_PATIENCE = 60


class _Pickler(pickle.Pickler):
    """Arrays go as lists, which every version of NumPy reads."""

    def persistent_id(self, x):
        return (x.ravel().tolist(), x.dtype.str, x.shape) if isinstance(x, np.ndarray) else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, parts):
        return np.array(*parts[:2]).reshape(parts[2])


def send(item, stream):
    _Pickler(stream, protocol=4).dump(item)
    stream.flush()


def receive(stream):
    return _Unpickler(stream).load()


def serve():
    """Answer programs from standard input. A child does the work, because some of them end the process."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    tf = importlib.import_module("tensorflow")
    while os.fork():
        if not os.WIFSIGNALED(os.wait()[1]):
            return
        send(["crashed"], answers)
    while sys.stdin.buffer.peek(1):
        program = receive(sys.stdin.buffer)
        signal.alarm(_PATIENCE)
        outcome = observe(tf, program)
        signal.alarm(0)
        send(outcome, answers)


if __name__ == "__main__":
    serve()
