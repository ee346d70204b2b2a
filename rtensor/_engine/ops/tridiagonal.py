"""Products with tridiagonal matrices, and their systems of equations."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import one_of
from rtensor._engine.ops import constants, joining, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.casts import conj
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.matrices import matrix_diag_part
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shape_rules import merged, with_rank_from


def _next_rows(x: Tensor) -> Tensor:
    return joining.concat([x[..., 1:, :], constants.zeros_like(x[..., :1, :])], -2)


def _previous_rows(x: Tensor) -> Tensor:
    return joining.concat([constants.zeros_like(x[..., :1, :]), x[..., :-1, :]], -2)


def _solution_shape(diagonals: Static, rhs: Static, partial_pivoting: bool) -> Dims:
    if (dims := with_rank_from(rhs, 2, "rhs")) is not None:
        merged(diagonals.dims, (*dims[:-2], 3, dims[-2]))
    return dims


def _solve(xp: Any, diagonals: Array, rhs: Array, partial_pivoting: bool) -> Array:
    from scipy import linalg

    result = np.empty_like(rhs)
    for at in np.ndindex(rhs.shape[:-2]) if rhs.size else ():
        upper, main, lower = diagonals[at]
        bands = np.stack([np.roll(upper, 1), main, np.roll(lower, -1)])
        try:
            result[at] = linalg.solve_banded((1, 1), bands, rhs[at], check_finite=False)
        except linalg.LinAlgError:
            raise Refusal("got a matrix that is not invertible") from None
    return result


def _solve_gradient(op: Operation, upstream: Tensor) -> Gradients:
    upper, main, lower = (conj(x)[..., None] for x in joining.unstack(op.inputs[0], 3, -2))
    adjoint = joining.stack([x[..., 0] for x in (_next_rows(lower), main, _previous_rows(upper))], -2)
    of_rhs, x = apply(op.type, adjoint, upstream), conj(op.outputs[0])
    return -joining.stack([reduce_sum(of_rhs * rows, -1) for rows in (_next_rows(x), x, _previous_rows(x))], -2), of_rhs


register(OpDef(
    "TridiagonalSolve", ("diagonals", "rhs"), _solution_shape, _solve, dtypes=dtypes.INEXACT - {dtypes.float16},
    attrs={"partial_pivoting": attr.bool(True)}, gradient=_solve_gradient, allocates=True,
))  # fmt: skip


def _diagonals(given: Any, diagonals_format: str) -> list[Tensor]:
    """The upper, the main and the lower diagonal, each with an entry for every row."""
    if one_of("diagonals_format", diagonals_format, "compact", "sequence", "matrix") == "compact":
        return joining.unstack(given, 3, -2)
    if diagonals_format == "matrix":
        x = convert(given)
        given = map(matrix_diag_part, (x[..., :-1, 1:], x, x[..., 1:, :-1]))
    upper, main, lower = map(convert, given)
    zero, size = constants.zeros_like(main[..., :1]), shapes.shape(main)[-1]
    # The outer diagonals may come with or without the entry that lies outside the matrix.
    lower = joining.concat([zero, lower], -1)
    return [joining.concat([upper, zero], -1)[..., :size], main, lower[..., shapes.shape(lower)[-1] - size :]]


def tridiagonal_matmul(diagonals: Any, rhs: Any, diagonals_format: str = "compact", name: str | None = None) -> Any:
    """A tridiagonal matrix times `rhs`. In the compact format, the upper, main and lower diagonal are three rows."""
    with name_scope(name, "TridiagonalMatMul", [rhs]):
        (upper, main, lower), x = (each[..., None] for each in _diagonals(diagonals, diagonals_format)), convert(rhs)
        return upper * _next_rows(x) + main * x + lower * _previous_rows(x)


def tridiagonal_solve(
    diagonals: Any,
    rhs: Any,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
) -> Tensor:
    """The inverse of `tridiagonal_matmul`, for matrices or vectors `rhs`. It always pivots."""
    with name_scope(name, "TridiagonalSolve", [rhs]):
        compact, rhs = joining.stack(_diagonals(diagonals, diagonals_format), -2), convert(rhs)
        rhs = conj(rhs) if conjugate_rhs else rhs
        if rhs.shape.ndims is not None and rhs.shape.ndims + 1 == compact.shape.ndims:
            return apply("TridiagonalSolve", compact, rhs[..., None])[..., 0]
        if transpose_rhs:  # the result is then transposed too
            return shapes.matrix_transpose(apply("TridiagonalSolve", compact, shapes.matrix_transpose(rhs)))
        return apply("TridiagonalSolve", compact, rhs)
