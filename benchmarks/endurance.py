"""Whether memory stays flat over a long life, and costs grow no faster than the job. It needs Linux.

python benchmarks/endurance.py [runs|shapes|growth ...]
"""

import itertools
import json
import random
import sys
import tempfile
import time

import numpy as np
import peers
from checkpoint import megabytes

import rtensor as tf

POLICIES = ("never", "always")


def opened():
    session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=1))
    session.run(tf.global_variables_initializer())
    return session


def resident_by_tenths(run, count):
    """The megabytes in use after each tenth of `count` calls."""
    sizes = []
    for _ in range(10):
        for _ in range(count // 10):
            run()
        sizes.append(megabytes("VmRSS"))
    return sizes


def many_runs():
    x, w = tf.placeholder(tf.float32, [None]), tf.Variable([1.0])
    loss = tf.reduce_sum(tf.square(x * w - 1))
    step, feed = [loss, tf.train.MomentumOptimizer(1e-3, 0.5).minimize(loss)], {x: np.ones(4, np.float32)}
    session = opened()
    return resident_by_tenths(lambda: session.run(step, feed), 1_000_000)


def many_shapes():
    """Both sizes vary, below the size at which a kernel stops depending on them."""
    x = tf.placeholder(tf.float32, [None, None])
    step = tf.reduce_max(x * x, 0), tf.reduce_sum(x, 1)
    session, shapes = opened(), list(itertools.product(range(2, 102), repeat=2))
    random.Random(0).shuffle(shapes)

    def run():
        feed = {x: np.ones(shapes.pop(), np.float32)}
        for _ in range(20):  # enough for the shape to get a plan of its own
            session.run(step, feed)

    return resident_by_tenths(run, len(shapes))


def train(layers, rows):
    hidden = x = tf.placeholder(tf.float32, [None, 64])
    for _ in range(layers):
        hidden = tf.layers.dense(hidden, 64, tf.tanh)
    step = tf.train.AdamOptimizer().minimize(tf.reduce_mean(hidden))
    session, feed = opened(), {x: np.ones((rows, 64), np.float32)}
    for _ in range(10):
        session.run(step, feed)


def save_and_restore(variables, size):
    for _ in range(variables):
        tf.Variable(tf.ones([size]))
    saver, session = tf.train.Saver(), opened()
    with tempfile.TemporaryDirectory() as folder:
        saver.restore(session, saver.save(session, f"{folder}/model"))


JOBS = {
    "100 layers: building, and ten steps": lambda times: train(100 * times, 32),
    "a batch of 20,000 rows: the same": lambda times: train(4, 20_000 * times),
    "a checkpoint of 100 MB: saving and restoring": lambda times: save_and_restore(10, 2_500_000 * times),
    "a checkpoint of 500 variables: the same": lambda times: save_and_restore(500 * times, 100),
}


def cost(job, times):
    """Seconds of CPU and megabytes, beyond those of loading the libraries."""
    train(1, 1)
    save_and_restore(1, 1)
    tf.reset_default_graph()
    resident, start = megabytes("VmRSS"), time.process_time()
    JOBS[job](int(times))
    return time.process_time() - start, megabytes("VmHWM") - resident


def apart(policy, function, *arguments):
    """The result of a function of this file, in a new process."""
    return peers.run("rtensor", __file__, "--call", function.__name__, *arguments, RTENSOR_JIT=policy)[0]


def print_flatness(title, function):
    sizes = {policy: apart(policy, function) for policy in POLICIES}
    rows = [[policy, *(f"{tenths[at]:.1f}" for at in (0, 4, 9))] for policy, tenths in sizes.items()]
    peers.print_table([f"MB over {title}", "after a tenth", "half", "all"], rows)


def runs():
    print_flatness("a million runs", many_runs)


def shapes():
    print_flatness("10,000 shapes", many_shapes)


def growth():
    rows = []
    for job, policy in itertools.product(JOBS, POLICIES):
        usual, grown = (apart(policy, cost, job, times) for times in (1, 10))
        rows.append([job, policy, *(f"{old:.1f} to {new:.1f}: {new / old:.1f}x" for old, new in zip(usual, grown))])
    peers.print_table(["ten times", "RTENSOR_JIT", "seconds of CPU", "MB"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
    else:
        for part in sys.argv[1:] or ("runs", "shapes", "growth"):
            globals()[part]()
