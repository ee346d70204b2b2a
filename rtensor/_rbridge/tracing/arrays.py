"""R's functions of whole vectors and matrices.

An operand's last axis holds it in R's order, and any axis before that is a batch. Read by rows, a matrix in R's order
is its own transpose, so the formulas here are the transposes of R's.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import rtensor as tf
from rtensor._engine.core.tensor import Tensor


def _transpose_of(x: Tensor, rows: int) -> Tensor:
    """The transpose of the R matrix that has so many rows."""
    *batch, size = map(int, x.shape)
    return tf.reshape(x, [*batch, size // rows, rows])


def _symmetric(x: Tensor, rows: int) -> Tensor:
    """The symmetric matrix with the upper triangle of R's, which is all that `chol()` reads."""
    matrix, index = _transpose_of(x, rows), tf.range(rows)
    return tf.where_v2(index[:, None] >= index, matrix, tf.matrix_transpose(matrix))


def _product(a: Tensor, b: Tensor, rows: int, inner: int) -> Tensor:
    return tf.matmul(_transpose_of(b, inner), _transpose_of(a, rows))


def _solve(a: Tensor, b: Tensor, rows: int) -> Tensor:
    right = tf.matrix_transpose(_transpose_of(b, rows))
    return tf.matrix_transpose(tf.matrix_solve(_transpose_of(a, rows), right, adjoint=True))


def _backsolve(a: Tensor, b: Tensor, rows: int, is_upper: int, transposes: int) -> Tensor:
    right = tf.matrix_transpose(_transpose_of(b, rows))
    solution = tf.matrix_triangular_solve(_transpose_of(a, rows), right, lower=bool(is_upper), adjoint=not transposes)
    return tf.matrix_transpose(solution)


def _log_determinant(x: Tensor, rows: int) -> Tensor:
    """The logarithm of the modulus, then the sign."""
    sign, log_modulus = tf.linalg.slogdet(_transpose_of(x, rows))
    return tf.stack([log_modulus, tf.stop_gradient(sign)], -1)


def _eigen(x: Tensor, rows: int) -> Tensor:
    """The eigenvalues in rising order, then their vectors."""
    values, vectors = tf.self_adjoint_eig(_symmetric(x, rows))
    return tf.concat([values[..., None, :], tf.matrix_transpose(vectors)], -2)


def _sort(x: Tensor) -> Tensor:
    """Rising, with each NaN last. `top_k` puts them first."""
    return tf.reverse(tf.nn.top_k(x, int(x.shape[-1])).values, [-1])


def _order(x: Tensor) -> Tensor:
    """The positions, from 1, that sort numbers with no NaN among them. Ties keep their order."""
    return tf.cast(tf.nn.top_k(-tf.stop_gradient(x), int(x.shape[-1])).indices + 1, x.dtype)


def _pick(x: Tensor, positions: Tensor) -> Tensor:
    """`x[positions]`, with NaN for a position that `x` does not have."""
    *batch, size = map(int, x.shape)
    exists = (positions >= 1) & (positions < size + 1)
    within_row = tf.cast(tf.where_v2(exists, positions - 1, tf.zeros_like(positions)), tf.int32)
    row_starts = tf.reshape(tf.range(math.prod(batch)) * size, [*batch, 1])
    elements = tf.gather(tf.reshape(x, [-1]), row_starts + within_row)
    return tf.where_v2(exists, elements, tf.constant(math.nan, x.dtype))


ARRAY_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "sum": lambda x: tf.reduce_sum(x, -1),
    "max": lambda x: tf.reduce_max(x, -1),
    "min": lambda x: tf.reduce_min(x, -1),
    "weighted_sum": lambda x, weights: tf.reduce_sum(x * weights, -1),
    "row_sums": lambda x, rows: tf.reduce_sum(_transpose_of(x, rows), -2),
    "column_sums": lambda x, rows: tf.reduce_sum(_transpose_of(x, rows), -1),
    "group_sums": lambda x, groups, count: tf.unsorted_segment_sum(
        x, tf.get_static_value(groups).astype("i") - 1, count
    ),
    "cumsum": lambda x: tf.cumsum(x, -1),
    "sort": _sort,
    "order": _order,
    "pick": _pick,
    "product": _product,
    "solve": _solve,
    "inverse": lambda x, rows: tf.matrix_inverse(_transpose_of(x, rows)),
    "backsolve": _backsolve,
    "chol": lambda x, rows: tf.cholesky(_symmetric(x, rows)),
    "log_determinant": _log_determinant,
    "eigenvalues": lambda x, rows: tf.self_adjoint_eigvals(_symmetric(x, rows)),
    "eigen": _eigen,
    "singular_values": lambda x, rows: tf.svd(_transpose_of(x, rows), compute_uv=False),
    "expm": lambda x, rows: tf.linalg.expm(_transpose_of(x, rows)),
}
