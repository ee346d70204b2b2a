"""The Hessian with respect to random effects: its pattern, its entries and their gradient, against dense ones."""

import numpy as np
import pytest

import rtensor as tf
from rtensor._rbridge.derivatives.model import Model
from rtensor._rbridge.objective import Objective

CHAIN = np.eye(12) + np.eye(12, k=1)
ROWS, COLUMNS = np.indices((10, 10)).reshape(2, -1)


def matrix(u, rows=3):
    return tf.reshape(u, [rows, -1])


def looped(u):
    return tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, tf.sin(x) * tf.reduce_sum(x)), (0, u))[1]


#: From effects `u` and a scalar `t` to terms that the loss sums the sines of; and how many entries a triangle has.
CASES = {
    "elementwise": ((12,), lambda u, t: tf.lgamma(u * t + 2), 12),
    "slices": ((12,), lambda u, t: u[1:] - t * u[:-1], 23),
    "padded": ((12,), lambda u, t: tf.pad(u[::2], [[1, 0]]) * tf.concat([u[1::2], [t]], 0), 17),
    "a matrix, by columns": ((3, 4), lambda u, t: t * u[:, 1:] * u[:, :1], 21),
    "scaled band": ((12,), lambda u, t: tf.matmul(t * CHAIN, u[:, None]), 23),
    "transposed band": ((12,), lambda u, t: tf.matmul(u[:, None], t * CHAIN, True, True), 23),
    "full factor": ((12,), lambda u, t: matrix(u, 6) @ tf.exp(t * np.eye(2)), 18),
    "batch": ((12,), lambda u, t: tf.matmul(*[tf.reshape(t * u, [3, 2, 2])] * 2, adjoint_a=True), 30),
    "solve": ((3, 4), lambda u, t: tf.matrix_triangular_solve(tf.exp(t * np.eye(3)), u), 24),
    "determinants": ((3, 2, 2), lambda u, t: tf.matrix_determinant(u + t * np.eye(2)), 30),
    "segments": ((12,), lambda u, t: tf.unsorted_segment_sum(t * u, np.arange(12) % 4, 4), 24),
    "scatter": ((6, 2), lambda u, t: tf.scatter_nd([[0], [2], [0], [1], [2], [1]], t * u, [3, 2]), 18),
    "softmax": ((3, 4), lambda u, t: tf.nn.softmax(t * u), 30),
    "scan": ((3, 4), lambda u, t: tf.cumsum(t * u, 0), 24),
    "fixed choice": ((12,), lambda u, t: tf.where(np.arange(12) < 6, t * u, u[::-1]) * u, 18),
    "one effect in all terms": ((12,), lambda u, t: tf.exp(t * u[0]) * u[1:], 23),
    "indices that vary": ((12,), lambda u, t: t * u * tf.gather(u, tf.argmax(u)), 78),
    "crossed": ((20,), lambda u, t: tf.gather(t * u[:10], ROWS) + tf.gather(u[10:], COLUMNS), 120),
    "dense": ((12,), lambda u, t: tf.cholesky(np.eye(12) + t * t * np.ones((12, 12))) @ u[:, None], 78),
    "loop": ((4,), lambda u, t: looped(t * u), 10),
}


@pytest.mark.parametrize(("shape", "terms", "entries"), CASES.values(), ids=CASES)
def test_sparse_hessian(shape, terms, entries):
    with tf.Graph().as_default() as graph:
        t, u = tf.placeholder(tf.float64, ()), tf.placeholder(tf.float64, shape)
        loss = tf.reduce_sum(tf.sin(terms(u, t))) + tf.reduce_sum(u * u)
    objective = Objective(Model(graph, {t: (), u: shape}, {}), loss, [u], [])
    rng = np.random.default_rng(0)
    point, direction = rng.uniform(0.2, 0.8, (2, 1 + np.prod(shape)))
    rows, columns = objective.hessian_pattern()
    assert len(rows) == entries

    found = np.zeros((len(point) - 1,) * 2)
    found[rows, columns] = found[columns, rows] = objective.hessian_entries(point)
    np.testing.assert_allclose(found, objective.hessian(point)[1:, 1:], atol=1e-12)

    weights = rng.normal(size=entries)
    ahead, behind = (weights @ objective.hessian_entries(point + step * direction) for step in (1e-6, -1e-6))
    assert objective.hessian_pullback(point, weights) @ direction == pytest.approx((ahead - behind) / 2e-6, 1e-5)
