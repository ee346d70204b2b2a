"""Recurrent models whose lengths change from run to run, in the protocol of `workloads.py`.

python sequences.py rtensor|tensorflow [NAME ...]

One timed step is a pass over all of a workload's batches, so that every engine is timed on the same lengths.
"""

import json
import sys

import numpy as np
from workloads import labels, load, measure, normal

FEATURES, UNITS = 32, 128
GRU_ROWS, GRU_UNITS, GRU_LONGEST = 16, 64, 200


def ragged_batches():
    """24 batches, each of another length from 10 to 79. Every fourth has fewer than 32 rows."""
    lengths = np.random.RandomState(0).permutation(np.arange(10, 80))[:24]
    sizes = [(32 if number % 4 else 31 - number // 2, length) for number, length in enumerate(lengths)]
    return [(normal(seed, rows, length, FEATURES), labels(rows)) for seed, (rows, length) in enumerate(sizes)]


def lstm_weights():
    """The gates' matrix and bias, in the order input, candidate, forget, output; then the classifier's matrix."""
    gates = normal(0, FEATURES + UNITS, 4 * UNITS, scale=0.05)
    return [gates, np.zeros(4 * UNITS, np.float32), normal(1, UNITS, 10, scale=0.05)]


def gru_lengths():
    return np.random.RandomState(1).randint(20, GRU_LONGEST, 8).astype(np.int32)


def gru_inputs():
    return normal(2, GRU_LONGEST, GRU_ROWS, FEATURES)


def gru_weights():
    """The matrices of the two gates, and of the candidate."""
    return [normal(seed, FEATURES + GRU_UNITS, count * GRU_UNITS, scale=0.1) for seed, count in ((3, 2), (4, 1))]


def lstm_lengths(tf):
    """An LSTM classifier with Adam, on batches of many lengths and sizes."""
    x, y = tf.placeholder(tf.float32, [None, None, FEATURES]), tf.placeholder(tf.float32, [None, 10])
    gates, bias, last = map(tf.Variable, lstm_weights())

    def cell(state, row):
        i, j, f, o = tf.split(tf.nn.bias_add(tf.matmul(tf.concat([row, state[1]], 1), gates), bias), 4, 1)
        memory = tf.sigmoid(f + 1) * state[0] + tf.sigmoid(i) * tf.tanh(j)
        return memory, tf.sigmoid(o) * tf.tanh(memory)

    zeros = tf.zeros([tf.shape(x)[0], UNITS])
    _, hidden = tf.scan(cell, tf.transpose(x, [1, 0, 2]), (zeros, zeros))
    logits = tf.matmul(tf.reduce_mean(hidden, 0), last)
    loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits))
    return [loss, tf.train.AdamOptimizer(1e-5).minimize(loss)], [
        {x: rows, y: kinds} for rows, kinds in ragged_batches()
    ]


def gru_fed(tf):
    """A GRU with Adam, in a `while_loop` whose number of turns is fed, and whose outputs go to a growing array."""
    x, length = tf.placeholder(tf.float32, [GRU_LONGEST, GRU_ROWS, FEATURES]), tf.placeholder(tf.int32, [])
    gates, candidate = map(tf.Variable, gru_weights())

    def turn(t, hidden, outputs):
        reset, keep = tf.split(tf.sigmoid(tf.matmul(tf.concat([x[t], hidden], 1), gates)), 2, 1)
        hidden = keep * hidden + (1 - keep) * tf.tanh(tf.matmul(tf.concat([x[t], reset * hidden], 1), candidate))
        return t + 1, hidden, outputs.write(t, hidden)

    start = 0, tf.zeros([GRU_ROWS, GRU_UNITS]), tf.TensorArray(tf.float32, 0, dynamic_size=True)
    loss = tf.reduce_mean(tf.square(tf.while_loop(lambda t, *_: t < length, turn, start)[2].stack() - 0.5))
    inputs = gru_inputs()
    return [loss, tf.train.AdamOptimizer(1e-5).minimize(loss)], [{x: inputs, length: n} for n in gru_lengths()]


WORKLOADS = {f.__name__: f for f in (lstm_lengths, gru_fed)}


def time_workload(tf, name):
    with tf.Graph().as_default(), tf.Session() as session:
        fetches, feeds = WORKLOADS[name](tf)
        session.run(tf.global_variables_initializer())
        return measure(lambda: np.mean([session.run(fetches, feed)[0] for feed in feeds]))


if __name__ == "__main__":
    engine = load(sys.argv[1])
    print(json.dumps({name: time_workload(engine, name) for name in sys.argv[2:] or WORKLOADS}))
