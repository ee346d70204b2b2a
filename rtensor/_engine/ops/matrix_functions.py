"""What follows from the singular values or the LU factors of a matrix, and tridiagonal systems."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, logic, shapes
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.contractions import norm
from rtensor._engine.ops.decompositions import svd
from rtensor._engine.ops.products import matmul
from rtensor._engine.ops.reductions import reduce_max, reduce_sum
from rtensor._engine.ops.shape_rules import merged, with_rank_from


class Lu(NamedTuple):
    lu: Tensor
    p: Tensor


def _real_matrices(a: Any) -> tuple[Tensor, Any]:
    """The tensor, and the relative size below which a singular value is lost in rounding."""
    a = convert(a, name="a")
    if not a.dtype.is_floating:
        raise TypeError(f"The matrices must hold real floats, not {a.dtype.name}.")
    a.shape.with_rank_at_least(2)
    return a, cast(reduce_max(shapes.shape(a)[-2:]), a.dtype) * np.finfo(a.dtype.as_numpy_dtype).eps


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The number of singular values above `tol`. Arguments are always validated."""
    with name_scope(name, "matrix_rank", [a, tol]):
        a, rounding = _real_matrices(a)
        values = svd(a, compute_uv=False)
        tol = rounding * reduce_max(values, -1, keepdims=True) if tol is None else tol
        return reduce_sum(cast(values > tol, dtypes.int32), -1)


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The Moore-Penrose inverse, in which singular values up to `rcond` times the largest count as 0."""
    with name_scope(name, "pinv", [a, rcond]):
        a, rounding = _real_matrices(a)
        values, u, v = svd(a)
        cutoff = (10 * rounding if rcond is None else convert(rcond, a.dtype)) * reduce_max(values, -1)
        kept = logic.where_v2(values > cutoff[..., None], values, np.inf)
        return matmul(v / kept[..., None, :], u, adjoint_b=True)


def normalize(tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The tensor over its norm, and that norm."""
    with name_scope(name, "normalize", [tensor]):
        x = convert(tensor)
        length = cast(norm(x, ord, axis, keepdims=True), x.dtype)
        return arithmetic.truediv(x, length), length


def _lu_shapes(x: Static, output_idx_type: DType) -> list[Dims]:
    if (dims := with_rank_from(x, 2, "input")) is None:
        return [None, None]
    size = merged(dims[-1:], dims[-2:-1]) or ()
    return [dims[:-2] + size * 2, dims[:-2] + size]


def _lu(xp: Any, x: Array, output_idx_type: DType) -> list[Array]:
    from scipy import linalg

    factors, orders = np.empty_like(x), np.empty(x.shape[:-1], output_idx_type._numpy)
    for at in np.ndindex(x.shape[:-2]) if x.size else ():
        places, lower, upper = linalg.lu(x[at], p_indices=True, check_finite=False)
        if not upper.diagonal().all():
            raise Refusal("got a matrix that is not invertible")
        factors[at], orders[at] = np.tril(lower, -1) + upper, np.argsort(places)
    return [factors, orders]


register(OpDef(
    "Lu", ("input",), _lu_shapes, _lu, ("T", "output_idx_type"), dtypes.INEXACT - {dtypes.float16},
    {"output_idx_type": attr.index_type(dtypes.int32)}, ("lu", "p"), allocates=True,
))  # fmt: skip


def lu(input: Any, output_idx_type: Any = dtypes.int32, name: str | None = None) -> Lu:
    """L and U in one matrix, without L's diagonal of ones; and the order of the rows whose product they are."""
    return Lu(*create("Lu", input, name=name, output_idx_type=dtypes.as_dtype(output_idx_type)).outputs)
