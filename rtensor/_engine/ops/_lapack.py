"""What the ops on batches of matrices share: shape rules, and kernels that stay within NumPy's LAPACK.

SciPy ships a second OpenBLAS, and two thread pools that take turns are many times slower than one. So the few
routines that NumPy lacks are written here on those that it has.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dims import Dims, Size
from rtensor._engine.core.dtypes import INEXACT, DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops.shape_rules import with_rank_from

NOT_INVERTIBLE = "met a singular matrix", "Input matrix is not invertible."
NOT_POSITIVE_DEFINITE = (
    "met a matrix that is not positive definite",
    "Cholesky decomposition was not successful. The input might not be valid.",
)

#: A triangular system up to this size goes to LAPACK whole.
_BLOCK = 32


def matrix_sizes(x: Static, label: str = "input") -> tuple[Dims, Size, Size]:
    """The batch shape, the rows and the columns."""
    dims = with_rank_from(x, 2, label)
    return (None, None, None) if dims is None else (dims[:-2], dims[-2], dims[-1])


def square_sizes(x: Static, label: str = "input") -> tuple[Dims, Size]:
    """The batch shape and the order."""
    batch, rows, columns = matrix_sizes(x, label)
    if None not in (rows, columns) and rows != columns:
        raise Refusal(f"needs square matrices for '{label}', but got shape {x}")
    return batch, columns if rows is None else rows


def square_shape(x: Static, **attrs: Any) -> Dims:
    batch, order = square_sizes(x)
    return batched(batch, order, order)


def batched(batch: Dims, *sizes: Size) -> Dims:
    return None if batch is None else batch + sizes


def diagonal_length(rows: Size, columns: Size) -> Size:
    return None if rows is None or columns is None else min(rows, columns)


def routine(
    op_type: str,
    inputs: tuple[str | Input, ...],
    shape: Callable[..., Any],
    compute: Callable[..., Any],
    gradient: Callable[..., Any],
    *,
    failure: tuple[str, str] = ("did not converge", ""),
    output_names: tuple[str, ...] = ("output",),
    dtypes: frozenset[DType] = INEXACT,
    element_cost: float = 4,
    **attrs: Attr,
) -> None:
    """Register an op whose results all have the dtype of its first input. `failure` words a `LinAlgError`."""

    def kernel(xp: Any, *arrays: Array, **settings: Any) -> Any:
        dtype = arrays[0].dtype
        try:
            results = compute(xp, *(x.astype(np.float32) if x.dtype == np.float16 else x for x in arrays), **settings)
        except np.linalg.LinAlgError:
            raise Refusal(*failure) from None
        if len(output_names) == 1:
            return results.astype(dtype, copy=False)
        return [x.astype(dtype, copy=False) for x in results]

    register(OpDef(
        op_type, inputs, shape, kernel, outputs=("T",) * len(output_names), dtypes=dtypes, attrs=attrs,
        output_names=output_names, gradient=gradient, allocates=True, element_cost=element_cost,
    ))  # fmt: skip


def solve_triangular(xp: Any, matrix: Array, rhs: Array, lower: bool, adjoint: bool) -> Any:
    """Substitution by halves, so that the work is in matrix products. The other triangle is not read."""
    if adjoint:
        matrix, lower = matrix.mT.conj(), not lower
    order = matrix.shape[-1]
    if order <= _BLOCK:
        turn = slice(None, None, -1 if lower else 1)  # an upper triangle is its own LU factor, so nothing is pivoted
        return xp.linalg.solve(xp.triu(matrix[..., turn, turn]), rhs[..., turn, :])[..., turn, :]
    halves = slice(order // 2), slice(order // 2, None)
    first, second = halves if lower else reversed(halves)
    solution = xp.empty(rhs.shape, rhs.dtype)
    solution[..., first, :] = solve_triangular(xp, matrix[..., first, first], rhs[..., first, :], lower, False)
    rest = rhs[..., second, :] - matrix[..., second, first] @ solution[..., first, :]
    solution[..., second, :] = solve_triangular(xp, matrix[..., second, second], rest, lower, False)
    return solution


def where_finite(xp: Any, function: Callable[[Array], Any], matrices: Array) -> list[Any]:
    """The results of `function`, with NaN for each matrix that holds NaN or Inf. LAPACK may never finish on those."""
    is_broken = ~xp.isfinite(matrices).all((-2, -1))
    if not is_broken.any():
        return list(function(matrices))
    results = list(function(xp.where(is_broken[..., None, None], 0, matrices)))
    for result in results:
        result[is_broken] = np.nan
    return results
