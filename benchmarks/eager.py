"""Small eager ops and one training step, timed on any engine with TensorFlow's eager API.

    python eager.py rtensor|tensorflow [NAME ...]

Prints one JSON object: for each workload, the microseconds of processor time per call, as the median over batches.
"""

import importlib
import json
import statistics
import sys
import time
import timeit

import numpy as np


def workloads(tf):
    x, y = (tf.constant(np.random.RandomState(seed).rand(2, 2).astype(np.float32)) for seed in (0, 1))
    w = tf.Variable(y)

    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(tf.matmul(x, w) - y))
        w.assign_sub(0.01 * tape.gradient(loss, w))

    return {
        "add": lambda: tf.add(x, y),
        "plus": lambda: x + y,
        "matmul": lambda: tf.matmul(x, y),
        "times_number": lambda: x * 2.0,
        "times_variable": lambda: x * w,
        "reduce_sum": lambda: tf.reduce_sum(x),
        "index": lambda: x[0],
        "step": step,
    }


def measure(call, batch=200, batches=15):
    seconds = timeit.repeat(call, timer=time.process_time, number=batch, repeat=batches)
    return round(statistics.median(seconds) / batch * 1e6, 2)


def main(engine, *names):
    tf = importlib.import_module(engine)
    tf.compat.v1.enable_eager_execution()
    calls = workloads(tf)
    print(json.dumps({name: measure(calls[name]) for name in names or calls}))


if __name__ == "__main__":
    main(*sys.argv[1:])
