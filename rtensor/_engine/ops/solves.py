"""Linear systems, least squares, inverses and determinants."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims, Size, are_compatible, combine, is_known
from rtensor._engine.core.errors import Refusal, reject_unsupported
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, elementary, joining, logic, matrices, reductions, shapes
from rtensor._engine.ops._lapack import (
    NOT_INVERTIBLE,
    NOT_POSITIVE_DEFINITE,
    batched,
    matrix_sizes,
    routine,
    solve_triangular,
    square_shape,
    square_sizes,
    where_finite,
)
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.decompositions import cholesky
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.shape_rules import with_rank

#: TensorFlow fits a long batch of small systems with one op, not several, if it takes up more bytes than this.
_ONE_OP_FROM = 256_000


class LogMatrixDeterminant(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def _solution_shape(matrix: Static, rhs: Static, rows: Size, unknowns: Size) -> Dims:
    batch, (rhs_batch, rhs_rows, count) = matrix_sizes(matrix, "matrix")[0], matrix_sizes(rhs, "rhs")
    if not (are_compatible(batch, rhs_batch) and are_compatible((rows,), (rhs_rows,))):
        raise Refusal(f"cannot solve {matrix} for {rhs}: they need the same batch shape and the same number of rows")
    return batched(combine(batch, rhs_batch), unknowns, count)


def _square_system_shape(matrix: Static, rhs: Static, **attrs: bool) -> Dims:
    order = square_sizes(matrix, "matrix")[1]
    return _solution_shape(matrix, rhs, order, matrix_sizes(rhs, "rhs")[1] if order is None else order)


def _system_gradients(op: Operation, upstream: Tensor) -> tuple[Tensor, Tensor]:
    """Solve the adjoint system with an op of the same type."""
    solution, settings = op.outputs[0], op._definition.settings(op._attrs)
    settings["adjoint"] = not op.get_attr("adjoint")
    of_rhs = apply(op.type, op.inputs[0], upstream, **settings)
    left, right = (solution, of_rhs) if op.get_attr("adjoint") else (of_rhs, solution)
    return -matmul(left, right, adjoint_b=True), of_rhs


def _solve(xp: Any, matrix: Array, rhs: Array, adjoint: bool) -> Any:
    return xp.linalg.solve(matrix.mT.conj() if adjoint else matrix, rhs) if rhs.size else rhs.copy()


routine(
    "MatrixSolve", ("matrix", "rhs"), _square_system_shape, _solve, _system_gradients,
    failure=NOT_INVERTIBLE, adjoint=attr.bool(False),
)  # fmt: skip


def matrix_solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The `x` with `matrix @ x == rhs`, or with the adjoint of `matrix` in its place."""
    return apply("MatrixSolve", matrix, rhs, name=name, adjoint=bool(adjoint))


def _triangular_gradient(op: Operation, upstream: Tensor) -> Gradients:
    of_matrix, of_rhs = _system_gradients(op, upstream)
    return matrices.matrix_band_part(of_matrix, *((-1, 0) if op.get_attr("lower") else (0, -1))), of_rhs


routine(
    "MatrixTriangularSolve", ("matrix", "rhs"), _square_system_shape, solve_triangular, _triangular_gradient,
    failure=NOT_INVERTIBLE, lower=attr.bool(True), adjoint=attr.bool(False),
)  # fmt: skip


def matrix_triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """Like `matrix_solve`, for the lower or upper triangle of `matrix`. The other is not read."""
    return apply("MatrixTriangularSolve", matrix, rhs, name=name, lower=bool(lower), adjoint=bool(adjoint))


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """The `x` with `a @ x == rhs`, given `chol = cholesky(a)`."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)


def _inverse_gradient(op: Operation, upstream: Tensor) -> Gradients:
    inverse = op.outputs[0]
    gradient = -matmul(inverse, matmul(upstream, inverse, adjoint_b=True), adjoint_a=True)
    return (matrices.adjoint(gradient) if op.get_attr("adjoint") else gradient,)


routine(
    "MatrixInverse", ("input",), square_shape, lambda xp, x, adjoint: xp.linalg.inv(x.mT.conj() if adjoint else x),
    _inverse_gradient, failure=("met a singular matrix", "Input is not invertible."), adjoint=attr.bool(False),
)  # fmt: skip


def matrix_inverse(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix, or of its adjoint."""
    return apply("MatrixInverse", input, name=name, adjoint=bool(adjoint))


def _through_logarithm(op: Operation, upstream: Tensor) -> Gradients:
    """The gradient of the matrix from that of the logarithm of its determinant."""
    return (upstream[..., None, None] * matrix_inverse(op.inputs[0], adjoint=True),)


def _slogdet_gradient(op: Operation, of_sign: Tensor, of_logarithm: Tensor) -> Gradients:
    if of_sign.dtype.is_complex:  # the sign's angle is the imaginary part of the logarithm
        of_logarithm = casts.complex(casts.real(of_logarithm), casts.imag(of_sign * casts.conj(op.outputs[0])))
    return _through_logarithm(op, of_logarithm)


routine(
    "MatrixDeterminant", ("input",), lambda x: square_sizes(x)[0], lambda xp, x: xp.linalg.det(x),
    lambda op, upstream: _through_logarithm(op, upstream * casts.conj(op.outputs[0])),
)  # fmt: skip
routine(
    "LogMatrixDeterminant", ("input",), lambda x: [square_sizes(x)[0]] * 2, lambda xp, x: xp.linalg.slogdet(x),
    _slogdet_gradient, output_names=("sign", "log_abs_determinant"),
)  # fmt: skip


def matrix_determinant(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each matrix."""
    return apply("MatrixDeterminant", input, name=name)


def slogdet(input: Any, name: str | None = None) -> LogMatrixDeterminant:
    """The sign of each determinant and the logarithm of its absolute value, which do not overflow."""
    return LogMatrixDeterminant(*create("LogMatrixDeterminant", input, name=name).outputs)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of each positive definite matrix."""
    with name_scope(name, "logdet", [matrix]):
        pivots = casts.real(matrices.matrix_diag_part(cholesky(matrix)))
        return 2.0 * reductions.reduce_sum(elementary.log(pivots), [-1])


def _fit_shape(matrix: Static, rhs: Static, ridge: Static, fast: bool) -> Dims:
    with_rank(ridge, 0, "l2_regularizer")
    return _solution_shape(matrix, rhs, *matrix_sizes(matrix, "matrix")[1:])


def _fit(xp: Any, matrix: Array, rhs: Array, ridge: Array, fast: bool) -> Any:
    if not fast:
        cutoff = np.finfo(matrix.dtype).eps * min(matrix.shape[-2:])
        return where_finite(xp, lambda x: [xp.linalg.pinv(x, cutoff)], matrix)[0] @ rhs
    flipped, is_tall = matrix.mT.conj(), matrix.shape[-2] >= matrix.shape[-1]
    gramian = flipped @ matrix if is_tall else matrix @ flipped
    factor = xp.linalg.cholesky(gramian + ridge * xp.eye(gramian.shape[-1]))
    half_way = solve_triangular(xp, factor, flipped @ rhs if is_tall else rhs, True, False)
    solution = solve_triangular(xp, factor, half_way, True, True)
    return solution if is_tall else flipped @ solution


def _gramian_factor(matrix: Tensor, ridge: Any, is_tall: bool) -> Tensor:
    """The Cholesky factor of the normal equations: those of the columns if `is_tall`, else those of the rows."""
    gramian = matmul(matrix, matrix, adjoint_a=is_tall, adjoint_b=not is_tall)
    if is_tensor_like(ridge) or ridge != 0:
        sizes = shapes.shape(matrix)
        batch = sizes[:-2]
        gramian += ridge * matrices.eye(sizes[-1 if is_tall else -2], batch_shape=batch, dtype=matrix.dtype)
    return cholesky(gramian)


def _one_of(condition: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """`first` or `second`, whose sizes may differ."""
    both = joining.concat([shapes.reshape(first, [-1]), shapes.reshape(second, [-1])], 0)
    start = logic.where_v2(condition, 0, shapes.size(first))
    shape = logic.where_v2(condition, shapes.shape(first), shapes.shape(second))
    return shapes.reshape(both[start : start + reductions.reduce_prod(shape)], shape)


def _fit_gradient(op: Operation, upstream: Tensor) -> Gradients:
    matrix, rhs, ridge = op.inputs
    flipped = matrices.adjoint(matrix)

    def fit(left: Tensor, right: Tensor) -> Tensor:
        return apply(op.type, left, right, ridge, fast=op.get_attr("fast"))

    solution, of_rhs = op.outputs[0], fit(flipped, upstream)
    direct = -matmul(of_rhs, solution, adjoint_b=True)
    if not op.get_attr("fast"):  # Golub and Pereyra's derivative of the pseudo-inverse, at a constant rank
        by_residual = matmul(rhs - matrix @ solution, fit(matrix, of_rhs), adjoint_b=True)
        by_null_space = matmul(fit(flipped, solution), upstream - flipped @ of_rhs, adjoint_b=True)
        return direct + by_residual + by_null_space, of_rhs, None
    # A wide system is the tall one of its adjoint, with the right-hand side and the gradient in each other's places.
    is_tall = shapes.shape(matrix)[-2] >= shapes.shape(matrix)[-1]
    tall, fitted = _one_of(is_tall, matrix, flipped), _one_of(is_tall, solution, of_rhs)
    residual = _one_of(is_tall, rhs, upstream) - tall @ fitted
    factor = _gramian_factor(tall, casts.cast(ridge, matrix.dtype), is_tall=True)
    weights = cholesky_solve(factor, _one_of(is_tall, upstream, rhs))
    by_residual = matmul(residual, weights, adjoint_b=True)
    of_ridge = -casts.cast(reductions.reduce_sum(casts.conj(weights) * fitted), ridge.dtype)
    return direct + _one_of(is_tall, by_residual, matrices.adjoint(by_residual)), of_rhs, of_ridge


routine(
    "MatrixSolveLs", ("matrix", "rhs", Input("l2_regularizer", dtypes.float64)), _fit_shape, _fit, _fit_gradient,
    failure=("met a matrix without full rank", f"{NOT_POSITIVE_DEFINITE[1]} Pass an l2_regularizer, or fast=False."),
    fast=attr.bool(True),
)  # fmt: skip


def _fits_in_one_op(matrix: Tensor) -> bool:
    dims = matrix._dims
    if dims is None or len(dims) < 2 or None in dims[-2:]:
        return True
    if not is_known(dims):
        return False
    return bool(np.prod(dims) * matrix.dtype.size > _ONE_OP_FROM and np.prod(dims[:-2]) > min(dims[-2:]))


def matrix_solve_ls(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The shortest `x` that minimises `|matrix @ x - rhs|^2 + l2_regularizer * |x|^2`.

    `fast` solves the normal equations, which need full rank or a regulariser. Otherwise any rank will do, but there
    can be no regulariser.
    """
    matrix, ridge = convert(matrix, name="matrix"), l2_regularizer
    is_tensor = is_tensor_like(ridge)
    reject_unsupported("tf.matrix_solve_ls with fast=False", l2_regularizer=not fast and bool(is_tensor or ridge))
    if not fast or _fits_in_one_op(matrix):
        ridge = casts.cast(ridge, dtypes.float64) if is_tensor else ridge
        return apply("MatrixSolveLs", matrix, rhs, ridge, name=name, fast=bool(fast))
    with name_scope(name, "matrix_solve_ls", [matrix, rhs, ridge]):
        is_tall = matrix.shape[-2] >= matrix.shape[-1]
        factor = _gramian_factor(matrix, ridge, is_tall)
        if is_tall:
            return cholesky_solve(factor, matmul(matrix, rhs, adjoint_a=True))
        return matmul(matrix, cholesky_solve(factor, rhs), adjoint_a=True)
