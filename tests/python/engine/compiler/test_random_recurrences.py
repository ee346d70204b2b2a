"""Random recurrent cells and their gradients: compiled, they give NumPy's values, and the same bits on any threads."""

import os
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rtensor as tf
from rtensor._engine.compiler.cpu import panels

EXAMPLES = int(os.environ.get("RANDOM_GRAPHS", 10))


class Recurrence:
    """A loop over a sequence, with two states. Only some of its steps keep to their own rows of the batch."""

    def __init__(self, seed):
        self.random, self.feed, self.weights = np.random.default_rng(seed), {}, []
        self.rows, self.units = self.pick([3, 9, 12, 14]), self.pick([9, 12, 14, 25])
        self.steps = [self.pick(self.STEPS) for _ in range(self.random.integers(1, 4))]

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def array(self, *dims):
        numbers = self.random.normal(size=dims) / np.sqrt(dims[0])
        with tf.control_dependencies(None):
            if self.random.random() < 0.2:
                return tf.constant(numbers)
            self.feed[x := tf.placeholder(tf.float64, dims)] = numbers
        self.weights.append(x)
        return x

    def dense(self, x, width):
        if self.random.random() < 0.3:
            return tf.matmul(x, self.array(width, int(x.shape[1])), transpose_b=True)
        return x @ self.array(int(x.shape[1]), width)

    def gate(self, row, a, b):
        parts = self.pick([[row, a], [a, row], [row, a, b[:, :1], row]])
        keep, new = tf.split(self.dense(tf.concat(parts, 1), 2 * self.units) + self.array(2 * self.units), 2, 1)
        return tf.sigmoid(keep) * b + tf.tanh(new)

    def deep(self, row, a, b):
        return self.dense(tf.tanh(self.dense(a, 300)), self.units)

    def twice(self, row, a, b):
        matrix = self.array(self.units, self.units)
        return tf.tanh(a @ matrix) @ matrix - b

    def normalize(self, row, a, b):
        return a - tf.reduce_mean(a * b, self.pick([0, 1, None]), keepdims=True)

    def mix_rows(self, row, a, b):
        square = tf.transpose(a) if self.rows == self.units else a[:1]
        return b * self.pick([a[::-1], square, tf.concat([a[1:], b[:1]], 0), tf.gather(a, [1] * self.rows)])

    def branch(self, row, a, b):
        return tf.cond(row[0, 0] > 0, lambda: a * b, lambda: a)

    STEPS = (gate, gate, deep, twice, normalize, mix_rows, branch)

    def turn(self, row, a, b):
        new = self.gate(row, a, b)
        for step in self.steps:
            new = step(self, row, *self.pick([(new, b), (new, a), (a, new)]))
        return self.pick([(new, a), (tf.tanh(new), new), (new, new), (new, b + new), (b, new), (new, b[::-1] * a)])

    def fetches(self):
        sequence, start = self.array(4, self.rows, 5), (self.array(self.rows, self.units),) * 2
        self.feed[fed := tf.placeholder(tf.int32, [])] = self.pick([0, 1, 4, 4])
        if self.random.random() < 0.4:
            ends = tf.scan(lambda state, row: self.turn(row, *state), sequence, start)
        else:
            count = self.pick([fed, fed, 3])
            turn = lambda i, a, b: (i + 1, *self.turn(sequence[i], a, b))  # noqa: E731
            ends = tf.while_loop(lambda i, a, b: i < count, turn, (0, *start))[1:]
        wanted = self.weights[self.pick([0, 1, 1]) :]
        gradients = tf.gradients(ends[0] * ends[1], wanted)
        return [*ends, *(tf.convert_to_tensor(x) for x in gradients if x is not None)]


def run(fetches, feed, policy, threads=1):
    with (
        mock.patch.dict(os.environ, RTENSOR_JIT=policy),
        mock.patch.object(panels, "TASK_WORK", 1),
        tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session,
    ):
        return session.run(fetches, feed)


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 2**32))
def test_compiled_equals_plain_on_any_number_of_threads(seed):
    with tf.Graph().as_default():
        fetches, feed = (loop := Recurrence(seed)).fetches(), loop.feed
        plain, alone, shared = (
            run(fetches, feed, "never"),
            run(fetches, feed, "always"),
            run(fetches, feed, "always", 3),
        )
    np.testing.assert_equal(shared, alone)
    for ours, expected in zip(alone, plain, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-8, atol=1e-10, strict=True)


def test_a_bad_index_in_a_block_of_rows_raises_its_error():
    sequence, count = tf.placeholder(tf.float32, [3, 12, 20]), tf.placeholder(tf.int32, [])
    turn = lambda i, h: (i + 1, tf.tanh(h @ tf.eye(20) + sequence[i]))  # noqa: E731
    end = tf.while_loop(lambda i, h: i < count, turn, (0, sequence[0]))[1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="index 3"):
        run(end, {sequence: np.ones((3, 12, 20)), count: 4}, "always", threads=2)
