"""`Defun`, and the Jacobians of `parallel_for`."""

import numpy as np
import pytest

import rtensor as tf
from rtensor._engine.control.defun import Defun
from rtensor._engine.control.mapping import batch_jacobian, jacobian


@pytest.mark.parametrize(("keywords", "slopes"), [
    ({}, [3.0, 2.0]),
    ({"grad_func": Defun()(lambda x, y, upstream: (upstream * x, upstream * 10))}, [2.0, 10.0]),
    ({"python_grad_func": lambda op, upstream: (op.outputs[0], op.inputs[1] - upstream)}, [6.0, 2.0]),
])  # fmt: skip
def test_the_gradient_of_a_defun(keywords, slopes):
    x, y = tf.constant(2.0), tf.constant(3.0)
    product = Defun(tf.float32, tf.float32, **keywords)(lambda a, b: a * b)(x, y)
    assert tf.Session().run([product, tf.gradients(product, [x, y])]) == [6.0, slopes]


def test_jacobians():
    weights, rows = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([[1, 0], [0, 1], [2, 2]])
    x = tf.placeholder(tf.float32, [None, 2])
    y = tf.square(x @ weights)
    whole, by_row = tf.Session().run([jacobian(y, x), batch_jacobian(y, x)], {x: rows})
    expected = 2 * (rows @ weights)[:, :, None] * weights.T
    np.testing.assert_array_equal(by_row, expected)
    np.testing.assert_array_equal(whole, np.eye(3)[:, None, :, None] * expected[:, :, None, :])


def test_a_call_has_the_effects_that_no_result_needs():
    count = tf.Variable(0, use_resource=True)
    silent, giving = Defun()(lambda: [count.assign_add(1)][1:]), Defun()(lambda: (count.assign_add(10), 5)[1])
    with tf.Session() as session:
        session.run(count.initializer)
        assert [session.run(x) for x in (silent(), giving(), count)] == [None, 5, 11]


def test_vectorized_map_loops_only_for_ops_without_a_batch_rule():
    rows, x = np.arange(24, dtype=np.float32).reshape(2, 3, 4), tf.placeholder(tf.float32, [None, 3, 4])
    product = tf.vectorized_map(lambda row: tf.matmul(row[::-2, 1:], row[None, ..., 1], transpose_b=True), x)
    assert "While" not in {op.type for op in x.graph.get_operations()}
    diagonals = tf.vectorized_map(lambda row: tf.diag_part(row[:, :3]) + 1, x)
    found = tf.Session().run([product, diagonals], {x: rows})
    np.testing.assert_array_equal(found[0], rows[:, ::-2, 1:] @ rows[..., 1:2])
    np.testing.assert_array_equal(found[1], rows.diagonal(0, 1, 2) + 1)
