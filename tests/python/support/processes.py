"""A small model in a process of its own, for what cannot be tried inside the one that runs the tests."""

import os
import subprocess
import sys

from support.paths import ROOT

MODEL = """
import os, signal, sys, threading, numpy as np, rtensor as tf
x = tf.placeholder(tf.float32, [None, 300])
hidden = tf.nn.relu(tf.matmul(x, tf.Variable(tf.fill([300, 80], 0.01))) + tf.Variable(tf.zeros([80])))
loss = tf.reduce_mean(tf.square(hidden - 1))
step = [loss, tf.train.AdamOptimizer().minimize(loss)]
session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=2))
session.run(tf.global_variables_initializer())
def train(rows=500):
    return session.run(step, {x: np.ones((rows, 300), np.float32)})[0]
def in_child(function):
    if os.fork() == 0:
        signal.alarm(200)
        print(*function(), flush=True)
        os._exit(0)
    os.wait()
"""


def script(source, cache, policy="always", before=""):
    """The words that `source` prints, which runs after the model is set up."""
    environment = {**os.environ, "RTENSOR_CACHE_DIR": str(cache), "RTENSOR_JIT": policy}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", before + MODEL + source]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().split()
