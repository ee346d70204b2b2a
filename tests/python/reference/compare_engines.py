"""Run random programs on both tiers and on TensorFlow 1.15, and print each difference. From `tests/python`:

python -m reference.compare_engines COUNT PYTHON_WITH_TENSORFLOW [FIRST_SEED]
"""

import collections
import importlib
import os
import pickle
import signal
import subprocess
import sys
import warnings
from unittest import mock

import numpy as np

from reference.deliberate import Difference, deliberate_kind
from reference.random_programs import Author, Operand, Program, observe

#: Seconds after which TensorFlow counts as having crashed.
_PATIENCE = 60
#: The loosest that a program has met so far holds from then on.
_TOLERANCES = {"float16": 2e-2, "float32": 1e-3, "complex64": 1e-3, "float64": 1e-6, "complex128": 1e-6}


class _Pickler(pickle.Pickler):
    """Arrays go as lists, which every version of NumPy reads."""

    def persistent_id(self, x):
        return (x.ravel().tolist(), x.dtype.str, x.shape) if isinstance(x, np.ndarray) else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, parts):
        return np.array(*parts[:2]).reshape(parts[2])


def _send(item, stream):
    _Pickler(stream, protocol=4).dump(item)
    stream.flush()


def serve():
    """Answer programs from standard input. A child does the work, because some of them end the process."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    tf = importlib.import_module("tensorflow")
    while os.fork():
        if not os.WIFSIGNALED(os.wait()[1]):
            return
        _send(["crashed"], answers)
    while sys.stdin.buffer.peek(1):
        program = _Unpickler(sys.stdin.buffer).load()
        signal.alarm(_PATIENCE)
        outcome = observe(tf, program)
        signal.alarm(0)
        _send(outcome, answers)


def on_tier(tf, program, policy):
    with mock.patch.dict(os.environ, RTENSOR_JIT=policy):
        return observe(tf, program)


def _mismatch(x, y, tolerance):
    """The elements of each that differ, or their dtypes and shapes."""
    if (x.dtype, x.shape) != (y.dtype, y.shape):
        return (x.dtype, x.shape), (y.dtype, y.shape)
    if x.dtype.kind in "fc":
        scale = np.abs(x[np.isfinite(x)]).max(initial=0.1)
        differs = ~np.isclose(x, y, tolerance, tolerance * scale, equal_nan=True)
    else:
        differs = np.asarray(x != y)
    return (x[differs], y[differs]) if differs.any() else None


def first_difference(program, ours, theirs):
    """If there is one before an error on both sides."""
    tolerance = max([0, *(_TOLERANCES.get(x.value.dtype.name, 0) for x in program.operands.values())])
    for number, (left, right) in enumerate(zip(ours, theirs)):
        if isinstance(left, str) or isinstance(right, str):
            return None if isinstance(left, str) and isinstance(right, str) else Difference(number, left, right)
        tolerance = max([tolerance, *(_TOLERANCES.get(x.dtype.name, 0) for x in left)])
        if len(left) != len(right):
            return Difference(number, left, right)
        for mismatch in filter(None, (_mismatch(x, y, tolerance) for x, y in zip(left, right))):
            return Difference(number, *mismatch)
    return None


def _is_unstable(tf, program, plain, step):
    """Whether the last bits of the operands decide this step, as after a rounding or a nearly singular matrix."""
    random = np.random.RandomState(0)

    def nudged(x):
        if x.dtype.kind not in "fc":
            return x
        return np.asarray(x * (1 + np.finfo(x.dtype).eps * random.uniform(-8, 8, x.shape)), x.dtype)

    for _ in range(4):
        operands = {name: Operand(nudged(x.value), *x[1:]) for name, x in program.items}
        if first_difference(program, plain[: step + 1], on_tier(tf, Program(program.steps, operands), "never")):
            return True
    return False


def verdict(tf, program, plain, other, is_tensorflow):
    """A few words on how another engine's outcome stands to that of tier 0, and the difference if it is a fault."""
    difference = first_difference(program, plain, other)
    if difference is None:
        return "the same", None
    step, _, theirs = difference
    if is_tensorflow and isinstance(theirs, str):
        return "the same until TensorFlow refuses or crashes", None
    kind = deliberate_kind(program, plain, difference)
    if kind:
        return f"deliberate: {kind}", None
    if _is_unstable(tf, program, plain, step):
        return "decided by rounding", None
    return "DIFFERENT", difference


def compare(count, python, first_seed=0):
    tf, counts = importlib.import_module("rtensor"), collections.Counter()
    warnings.simplefilter("error")  # a run must not warn, whatever its values
    command = [python, "-B", "-W", "ignore", "-m", "reference.compare_engines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as peer:
        for seed in range(int(first_seed), int(first_seed) + int(count)):
            with mock.patch.dict(os.environ, RTENSOR_JIT="never"), np.errstate(all="ignore"):
                program = Author(tf, seed).program()
            _send(program, peer.stdin)
            plain, compiled = (on_tier(tf, program, policy) for policy in ("never", "always"))
            for engine, outcome in (("tier 1", compiled), ("TensorFlow", _Unpickler(peer.stdout).load())):
                with np.errstate(all="ignore"):
                    words, difference = verdict(tf, program, plain, outcome, engine == "TensorFlow")
                counts[engine, words] += 1
                if difference:
                    step, ours, theirs = difference
                    print(f"Seed {seed}, {engine}, step {step}\n{program}\ntier 0: {ours!r:.900}")
                    print(f"{engine}: {theirs!r:.900}\n", flush=True)
    for (engine, words), number in sorted(counts.items()):
        print(f"{engine}: {number} {words}")
    return any(words == "DIFFERENT" for _, words in counts)


if __name__ == "__main__":
    sys.exit(compare(*sys.argv[1:]) if sys.argv[1:] else serve())
