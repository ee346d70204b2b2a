"""What the ops' batch rules claim, against the same ops run row by row and shard by shard."""

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.ops.batch_rules import rule_of
from rtensor._engine.ops.vectorizing import vectorized

BATCH = np.random.default_rng(0).uniform(0.5, 2, (6, 2, 4))

#: Functions of a tensor and one of its axes.
ALONG = {
    "sum": lambda x, axis: tf.reduce_sum(x, axis),
    "mean": lambda x, axis: tf.reduce_mean(x, [axis], keepdims=True),
    "argmax": lambda x, axis: tf.argmax(x, axis),
    "cumsum": lambda x, axis: tf.cumsum(x, axis, reverse=True),
    "reverse": lambda x, axis: tf.reverse(x, [axis]),
    "concat": lambda x, axis: tf.concat([x, x], axis),
    "split": lambda x, axis: tf.split(x, 2, axis)[1],
    "split by sizes": lambda x, axis: tf.split(x, [1, -1], axis)[1],
    "stack": lambda x, axis: tf.stack([x, x], axis),
    "expand_dims": lambda x, axis: tf.expand_dims(x, axis),
}
OF_ONE_ROW = {
    "broadcasting": lambda x: x * tf.reduce_max(x) + np.ones((3, 1, 1)),
    "a special function": lambda x: tf.igamma(x, x),
    "softmax": tf.nn.softmax,
    "top_k": lambda x: tf.nn.top_k(x, 2).indices,
    "unstack": lambda x: tf.unstack(x)[1],
    "transpose": lambda x: tf.transpose(x, [1, 0]),
    "reshape": lambda x: tf.reshape(x, [-1]),
    "one_hot": lambda x: tf.one_hot(tf.cast(x, tf.int32), 3),
    "a lookup": lambda x: tf.gather([5.0, 7.0], tf.cast(x, tf.int32)),
    **{
        f"{name} on axis {axis}": lambda x, function=function, axis=axis: function(x, axis)
        for name, function in ALONG.items()
        for axis in (0, 1, -1, -2)
    },
}


def traced(function):
    row = tf.placeholder(tf.float64, BATCH.shape[1:])
    result = function(row)
    return row, result, vectorized(row.graph.get_operations(), [row], [result])


@pytest.mark.parametrize("name", OF_ONE_ROW)
def test_a_vectorized_function_gives_each_rows_result(name):
    row, result, ([rows], [results]) = traced(OF_ONE_ROW[name])
    session = tf.Session()
    expected = np.stack([session.run(result, {row: each}) for each in BATCH])
    np.testing.assert_allclose(session.run(results, {rows: BATCH}), expected, rtol=1e-14, strict=True)


@pytest.mark.parametrize("function", [
    pytest.param(lambda x: x + tf.random_uniform([], dtype=x.dtype), id="a random number for each row"),
    pytest.param(lambda x: tf.concat([x, np.ones((1, 4))], 0), id="joined to a constant"),
    pytest.param(lambda x: tf.reduce_sum(x, tf.argmax(tf.reduce_sum(x, 1))), id="an axis from the row"),
    pytest.param(lambda x: tf.ensure_shape(x, [2, 4]), id="a shape in an attr"),
    pytest.param(lambda x: tf.matrix_transpose(tf.qr(x).r), id="no rule"),
])  # fmt: skip
def test_what_no_rule_covers_is_not_vectorized(function):
    assert traced(function)[2] is None


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -2, -3])
@pytest.mark.parametrize("name", ALONG)
def test_an_op_keeps_rows_apart_if_shards_give_the_same(name, axis):
    rows = tf.placeholder(tf.float64, [None, *BATCH.shape[1:]])
    result, session = ALONG[name](rows, axis), tf.Session()
    whole, *shards = (session.run(result, {rows: part}) for part in (BATCH, BATCH[:2], BATCH[2:]))
    is_same = len({x.shape[1:] for x in shards}) == 1 and np.array_equal(np.concatenate(shards), whole)
    op = result.op
    assert rule_of(op).keeps_rows_apart(op, [x is rows for x in op.inputs]) == is_same
