"""What a step on a cluster costs, and what a second worker gains. It needs two idle cores, and about a minute.

python benchmarks/cluster.py [overheads] [speed-up] [memory] [encryption]
"""

import math
import operator
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import dask.array
import dask.config
import numpy as np
import psutil

import distributed  # noqa: F401 (it has the defaults of the setting that `encryption` changes)

sys.path.insert(0, str(Path(__file__).parents[1]))
import rtensor as tf

ONE_THREAD = tf.ConfigProto(intra_op_parallelism_threads=1, allow_soft_placement=True)
ROWS, WIDTH = 12_000, 512


def median_ms(run, warm_up, repeats):
    for _ in range(warm_up):
        run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def step_ms(session, step, warm_up, repeats, feed=None):
    session.run(tf.global_variables_initializer())
    return median_ms(lambda: session.run(step, feed), warm_up, repeats)


def linear_step(size, workers):
    """Next to no arithmetic. Each worker but the first receives `size` floats, and sends as many back."""
    x = tf.placeholder(tf.float32, [None, size])
    loss = tf.reduce_mean(tf.matmul(x, tf.Variable(tf.zeros([size, 1]))) ** 2)
    loss = tf.distributed.data_parallel(loss, {x: np.ones((workers, size), np.float32)}, workers)
    return tf.train.GradientDescentOptimizer(0.01).minimize(loss)


def processor_ms(run, repeats):
    """The processor time of a run in each of the cluster's processes, which a machine's load changes little."""
    family = [psutil.Process(), *psutil.Process().children()]
    before = [sum(process.cpu_times()[:2]) for process in family]
    median_ms(run, 0, repeats)
    return np.subtract([sum(process.cpu_times()[:2]) for process in family], before) * 1e3 / repeats


def overheads():
    with tf.Graph().as_default(), tf.Session("dask://local", config=ONE_THREAD) as session:
        kinds = {
            "empty step, one task": (linear_step(4, 1), 300),
            "empty data-parallel step, two tasks": (linear_step(4, 2), 300),
            "step that moves 8 MB": (linear_step(1_000_000, 2), 20),
        }
        times = []
        for label, (step, repeats) in kinds.items():
            times.append(step_ms(session, step, repeats // 2, repeats))
            spent = processor_ms(partial(session.run, step), repeats).sum()
            print(f"{label:36} {times[-1]:7.2f} ms, and {spent:.1f} ms of processor time in all")
    rate = 8 / (times[2] - times[1])
    print(f"transfer                             {rate:7.2f} GB/s")
    print(predictions(times[1] / 2, rate))


def encryption():
    """The same steps on a cluster with TLS and on one without, in turns, so that both meet the same load."""
    with tf.Graph().as_default():
        steps = {
            "empty step, one task": linear_step(4, 1),
            "empty step, two tasks": linear_step(4, 2),
            "step that moves 8 MB": linear_step(1_000_000, 2),
        }
        with dask.config.set({"distributed.comm.require-encryption": False}):
            plain = tf.Session("dask://local", config=ONE_THREAD)
        with plain, tf.Session("dask://local", config=ONE_THREAD) as secure:
            for name, step in steps.items():
                for session in (plain, secure):
                    step_ms(session, step, 50, 1)
                pairs = [[median_ms(partial(x.run, step), 1, 5) for x in (plain, secure)] for _ in range(40)]
                (without, with_tls), ratio = np.median(pairs, 0), statistics.median(b / a for a, b in pairs)
                print(f"{name:22} {without:6.2f} ms plain, {with_tls:6.2f} ms with TLS: {ratio:.2f} times as long")


def predictions(task_ms, rate):
    """The rows of the table in docs/distributed.md. A rate in GB/s is also one in MB/ms."""
    rows = []
    for alone_ms, megabytes in ((10, 0.001), (1000, 1), (60_000, 1), (60_000, 100)):
        times = [alone_ms / n + n * task_ms + 2 * math.ceil(math.log2(n)) * megabytes / rate for n in (8, 64)]
        rows.append(f"| {alone_ms / 1e3:g} s | {megabytes:g} MB | {times[0] / 1e3:.2g} s | {times[1] / 1e3:.2g} s |")
    return "\n".join(rows)


def fitting(stack, workers, inputs):
    """A function that makes a full-batch step of a network with two hidden layers. With no workers, it runs here."""
    with tf.Graph().as_default():
        x = hidden = tf.placeholder(tf.float32, [None, inputs.shape[1]])
        for _ in range(2):
            hidden = tf.layers.dense(hidden, WIDTH, tf.nn.relu)
        loss = tf.reduce_mean((tf.layers.dense(hidden, 1) - x[:, :1]) ** 2)
        if workers:
            loss = tf.distributed.data_parallel(loss, {x: inputs}, workers)
        train = tf.train.AdamOptimizer().minimize(loss)
        session = stack.enter_context(closing(tf.Session("dask://local" if workers else "", config=ONE_THREAD)))
        session.run(tf.global_variables_initializer())
    return partial(session.run, train, None if workers else {x: inputs})


def speed_up():
    """All kinds of step take turns, so that they meet the same load.

    Two halves of the rows, side by side with no cluster, show what the machine's second core is worth.
    """
    inputs = np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32)
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        halves = [fitting(stack, 0, half) for half in np.split(inputs, 2)]
        steps = [fitting(stack, workers, inputs) for workers in range(3)]
        steps.append(lambda: list(pool.map(operator.call, halves)))
        for step in steps:
            median_ms(step, 7, 1)
        local, one, two, apart = np.transpose([[median_ms(step, 0, 1) for step in steps] for _ in range(9)])
        busiest = [processor_ms(step, 4).max() for step in steps[1:3]]
    print("fit, the busiest worker's processor time: {:.0f} ms of one, {:.0f} ms of two".format(*busiest))
    print(f"fit, no cluster, one thread          {np.median(local):7.1f} ms a step")
    print(f"fit, one worker                      {np.median(one):7.1f} ms a step")
    for label, times, ratios in (("two workers", two, one / two), ("two halves, no cluster", apart, local / apart)):
        spread = "{:.2f} times as fast, in nine rounds {:.2f} to {:.2f}".format(*np.percentile(ratios, [50, 0, 100]))
        print(f"fit, {label:31} {np.median(times):7.1f} ms a step, {spread}")


def client_memory():
    with tf.Graph().as_default(), tf.Session("dask://local", config=ONE_THREAD) as session:
        x = tf.placeholder(tf.float32, [None, 250])
        for megabytes in (10, 100, 1000):
            data = dask.array.ones((1000 * megabytes, 250), np.float32, chunks=(25_000, 250))
            session.run(tf.distributed.data_parallel(tf.reduce_mean(x), {x: data}, 2))
            print(f"client's memory with {megabytes:4} MB of data {psutil.Process().memory_info().rss / 1e6:7.0f} MB")


if __name__ == "__main__":
    parts = {"overheads": overheads, "speed-up": speed_up, "memory": client_memory, "encryption": encryption}
    for name in sys.argv[1:] or ["overheads", "speed-up"]:
        parts[name]()
