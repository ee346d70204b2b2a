"""Factoring matrices: Cholesky, QR, singular values and eigenvalues."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, joining, shapes
from rtensor._engine.ops._lapack import (
    NOT_INVERTIBLE,
    NOT_POSITIVE_DEFINITE,
    batched,
    diagonal_length,
    matrix_sizes,
    routine,
    solve_triangular,
    square_shape,
    square_sizes,
    where_finite,
)
from rtensor._engine.ops.arithmetic import div_no_nan
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.matrices import adjoint, matrix_band_part, matrix_diag, matrix_diag_part, matrix_set_diag
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.shape_rules import merged

#: The shape of an output that was not asked for.
_ABSENT = (0,)


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


def _lower_half(x: Tensor) -> Tensor:
    """The lower triangle with half of the diagonal: this and its adjoint add up to `x`, if that is self-adjoint."""
    return matrix_set_diag(matrix_band_part(x, -1, 0), 0.5 * matrix_diag_part(x))


def _plus_adjoint(x: Tensor) -> Tensor:
    return x + adjoint(x)


def _cholesky_gradient(op: Operation, upstream: Tensor) -> Gradients:
    """Symmetric, as for an input that is bound to be so, although only the lower triangle was read."""
    factor = op.outputs[0]
    if factor.dtype in dtypes.COMPILED_FLOAT:
        return (apply("CholeskyGrad", factor, upstream),)
    inner = 0.5 * _plus_adjoint(_lower_half(matmul(factor, upstream, adjoint_a=True)))
    half_way = apply("MatrixTriangularSolve", factor, inner, adjoint=True)
    return (apply("MatrixTriangularSolve", factor, adjoint(half_way), adjoint=True),)


routine(
    "Cholesky", ("input",), square_shape, lambda xp, x: xp.linalg.cholesky(x), _cholesky_gradient,
    failure=NOT_POSITIVE_DEFINITE,
)  # fmt: skip


def _cholesky_grad_shape(factor: Static, upstream: Static) -> Dims:
    return merged(square_shape(factor), square_shape(upstream))


def _cholesky_grad(xp: Any, factor: Array, upstream: Array) -> Any:
    product = 0.5 * xp.tril(factor).mT @ xp.tril(upstream)
    half_way = solve_triangular(xp, factor, xp.tril(product) + xp.tril(product, -1).mT, True, True)
    return solve_triangular(xp, factor, half_way.mT, True, True)


def _cholesky_grad_gradient(op: Operation, upstream: Tensor) -> Gradients:
    """The op is the transpose of the factorisation's derivative, so `change` is that derivative itself."""
    factor = matrix_band_part(op.inputs[0], -1, 0)
    half_way = apply("MatrixTriangularSolve", factor, 0.5 * _plus_adjoint(upstream))
    change = matmul(factor, _lower_half(apply("MatrixTriangularSolve", factor, adjoint(half_way))))
    return matrix_band_part(-2 * matmul(op.outputs[0], change), -1, 0), change


routine(
    "CholeskyGrad", ("l", "grad"), _cholesky_grad_shape, _cholesky_grad, _cholesky_grad_gradient,
    failure=NOT_INVERTIBLE, dtypes=dtypes.COMPILED_FLOAT, element_cost=25,
)  # fmt: skip


def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangular `L` with `L @ adjoint(L) == input`. Only the lower triangle of `input` is read."""
    return apply("Cholesky", input, name=name)


def _thin(basis: Tensor, upstream: Tensor, width: Tensor) -> tuple[Tensor, Tensor]:
    """The leading columns of a full orthonormal basis, and their gradient.

    The other columns turn with them so as to stay orthogonal. How those turn among themselves is arbitrary, and
    is left out.
    """
    kept, rest = basis[..., :width], basis[..., width:]
    return kept, upstream[..., :width] - rest @ matmul(upstream[..., width:], kept, adjoint_a=True)


def _qr_shapes(x: Static, full_matrices: bool) -> list[Dims]:
    batch, rows, columns = matrix_sizes(x)
    inner = rows if full_matrices else diagonal_length(rows, columns)
    return [batched(batch, rows, inner), batched(batch, inner, columns)]


def _qr_gradient(op: Operation, of_q: Tensor, of_r: Tensor) -> Gradients:
    """The leading square of `r` settles `q`. Any further columns of a wide matrix are only rotated by it."""
    (x,), (q, r) = op.inputs, op.outputs
    order = shapes.shape(matrix_diag_part(r))[-1]
    if op.get_attr("full_matrices"):
        (q, of_q), r, of_r = _thin(q, of_q, order), r[..., :order, :], of_r[..., :order, :]
    triangle, of_triangle, of_rest = r[..., :order], of_r[..., :order], of_r[..., order:]
    of_q += matmul(x[..., order:], of_rest, adjoint_b=True)
    mixed = matmul(triangle, of_triangle, adjoint_b=True) - matmul(of_q, q, adjoint_a=True)
    scaled = of_q + q @ _plus_adjoint(_lower_half(mixed))
    of_leading = adjoint(apply("MatrixTriangularSolve", triangle, adjoint(scaled), lower=False))
    return (joining.concat([of_leading, q @ of_rest], -1),)


routine(
    "Qr", ("input",), _qr_shapes,
    lambda xp, x, full_matrices: xp.linalg.qr(x, "complete" if full_matrices else "reduced"),
    _qr_gradient, output_names=("q", "r"), full_matrices=attr.bool(False),
)  # fmt: skip


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """Orthonormal `q` and upper triangular `r` with `q @ r == input`. With `full_matrices`, `q` is square.

    The columns that `full_matrices` adds have a gradient only as to the space that they span. So it is for `svd`.
    """
    return Qr(*create("Qr", input, name=name, full_matrices=bool(full_matrices)).outputs)


def _over_gaps(x: Tensor, values: Tensor) -> Tensor:
    """`x[i, j] / (values[j] - values[i])`, or 0 where they are equal, since such vectors mix freely."""
    return div_no_nan(x, shapes.expand_dims(values, -2) - shapes.expand_dims(values, -1))


def _svd_shapes(x: Static, compute_uv: bool, full_matrices: bool) -> list[Dims]:
    batch, rows, columns = matrix_sizes(x)
    count = diagonal_length(rows, columns)
    bases = [batched(batch, size, size if full_matrices else count) for size in (rows, columns)]
    return [batched(batch, count), *(bases if compute_uv else [_ABSENT, _ABSENT])]


def _svd(xp: Any, x: Array, compute_uv: bool, full_matrices: bool) -> list[Any]:
    if not compute_uv:
        return [*where_finite(xp, lambda x: [xp.linalg.svd(x, compute_uv=False)], x), *xp.empty((2, *_ABSENT))]
    u, s, v_adjoint = where_finite(xp, lambda x: xp.linalg.svd(x, full_matrices), x)
    return [s, u, v_adjoint.mT.conj()]


def _svd_gradient(op: Operation, of_s: Tensor, of_u: Tensor, of_v: Tensor) -> Gradients:
    if not op.get_attr("compute_uv"):
        _, u, v = create("Svd", op.inputs[0]).outputs
        return (matmul(u * shapes.expand_dims(of_s, -2), v, adjoint_b=True),)
    s, u, v = op.outputs
    if op.get_attr("full_matrices"):
        count = shapes.shape(s)[-1]
        (u, of_u), (v, of_v) = _thin(u, of_u, count), _thin(v, of_v, count)
    by_column, by_row = shapes.expand_dims(s, -2), shapes.expand_dims(s, -1)
    within_u, within_v = matmul(u, of_u, adjoint_a=True), matmul(v, of_v, adjoint_a=True)
    turn_u, turn_v = within_u - adjoint(within_u), within_v - adjoint(within_v)
    phases = div_no_nan(matrix_diag_part(turn_u), 2 * s)  # zero for real matrices
    core = matrix_set_diag(_over_gaps(turn_u * by_column + by_row * turn_v, s * s), of_s + phases)
    beyond_u, beyond_v = div_no_nan(of_u - u @ within_u, by_column), div_no_nan(of_v - v @ within_v, by_column)
    return (matmul(u @ core + beyond_u, v, adjoint_b=True) + matmul(u, beyond_v, adjoint_b=True),)


routine(
    "Svd", ("input",), _svd_shapes, _svd, _svd_gradient, output_names=("s", "u", "v"),
    compute_uv=attr.bool(True), full_matrices=attr.bool(False),
)  # fmt: skip


def svd(tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None) -> Any:
    """`s, u, v` with `u @ matrix_diag(s) @ adjoint(v) == tensor` and `s` descending; without `compute_uv`, just `s`."""
    s, u, v = create("Svd", tensor, name=name, compute_uv=bool(compute_uv), full_matrices=bool(full_matrices)).outputs
    return (casts.real(s), u, v) if compute_uv else casts.real(s)


def _eig_shapes(x: Static, compute_v: bool) -> list[Dims]:
    batch, order = square_sizes(x)
    return [batched(batch, order), batched(batch, order, order) if compute_v else _ABSENT]


def _eig(xp: Any, x: Array, compute_v: bool) -> Any:
    if not xp.isfinite(xp.tril(x)).all():
        raise np.linalg.LinAlgError
    return xp.linalg.eigh(x) if compute_v else (xp.linalg.eigvalsh(x), xp.empty(_ABSENT))


def _eig_gradient(op: Operation, of_values: Tensor, of_vectors: Tensor) -> Gradients:
    core = matrix_diag(of_values)
    if op.get_attr("compute_v"):
        values, vectors = op.outputs
        core += _over_gaps(matmul(vectors, of_vectors, adjoint_a=True), values)
    else:
        _, vectors = self_adjoint_eig(op.inputs[0])
    return (_lower_half(_plus_adjoint(matmul(vectors @ core, vectors, adjoint_b=True))),)


routine(
    "SelfAdjointEigV2", ("input",), _eig_shapes, _eig, _eig_gradient, output_names=("e", "v"),
    compute_v=attr.bool(True),
    failure=("found no eigenvalues", "The input might not be valid: look for NaN and Inf."),
)  # fmt: skip


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The eigenvalues in ascending order, and the eigenvectors as columns. Only the lower triangle is read."""
    values, vectors = create("SelfAdjointEigV2", tensor, name=name).outputs
    return values, vectors


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The eigenvalues in ascending order. Only the lower triangle is read."""
    return apply("SelfAdjointEigV2", tensor, name=name, compute_v=False)
