"""Extremes of sparse tensors, and reductions that stay sparse. Only the listed elements of one tensor take part."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, constants, dependencies, joining, logic, ordering, shapes
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import convert, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import boolean_mask, scatter_nd, unsorted_segment_sum
from rtensor._engine.ops.reductions import reduce_all
from rtensor._engine.ops.segments import unsorted_segment_max
from rtensor._engine.ops.sparse import kept_axes, reorder
from rtensor._engine.ops.sparse_algebra import cell_numbers
from rtensor._engine.ops.sparse_tensor import SparseTensor


def _distinct(places: Tensor, shape: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct rows of `places`, which of them each row is, and their number."""
    cells, ids = ordering.unique(cell_numbers(places, shape))
    count = shapes.size(cells)
    return unsorted_segment_max(places, ids, count), ids, count


def _reduced(combine: Callable[..., Tensor], sp_input: Any, axis: Any, keepdims: bool | None) -> SparseTensor:
    x = SparseTensor.from_value(sp_input)
    with name_scope("SparseReduce", values=x._parts):
        stays = kept_axes(x, axis)
        stays.set_shape([None])
        kept = cast(stays, int64)
        shape = x.dense_shape * kept + 1 - kept
        places, ids, count = _distinct(x.indices * kept, shape)
        result = reorder(SparseTensor(places, combine(x.values, ids, count), shape))
        if keepdims:
            return result
        return SparseTensor(boolean_mask(result.indices, stays, axis=1), result.values, boolean_mask(shape, stays))


def reduce_sum_sparse(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    reduction_axes: Any = None,
    keep_dims: bool | None = None,
) -> SparseTensor:
    """The sums along some axes, as a sparse tensor."""
    axis = either("axis", axis, "reduction_axes", reduction_axes)
    return _reduced(unsorted_segment_sum, sp_input, axis, either("keepdims", keepdims, "keep_dims", keep_dims))


def reduce_max_sparse(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    reduction_axes: Any = None,
    keep_dims: bool | None = None,
) -> SparseTensor:
    """The largest listed values along some axes, as a sparse tensor."""
    axis = either("axis", axis, "reduction_axes", reduction_axes)
    return _reduced(unsorted_segment_max, sp_input, axis, either("keepdims", keepdims, "keep_dims", keep_dims))


def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    reduction_axes: Any = None,
    keep_dims: bool | None = None,
) -> Tensor:
    """The largest listed values along some axes, or 0 where none is listed."""
    x = reduce_max_sparse(sp_input, axis, keepdims, reduction_axes, keep_dims)
    return scatter_nd(x.indices, x.values, x.dense_shape)


def _combined(combine: Callable[..., Tensor], sp_a: Any, sp_b: Any, name: str) -> SparseTensor:
    a, b = SparseTensor.from_value(sp_a), SparseTensor.from_value(sp_b)
    with name_scope(name, values=[*a._parts, *b._parts]):
        is_alike = logic.equal(shapes.size(a.dense_shape), shapes.size(b.dense_shape))
        is_alike &= reduce_all(logic.equal(a.dense_shape, b.dense_shape))
        check = require(is_alike, ["The shapes differ:", a.dense_shape, b.dense_shape], 100)
        shape, split = dependencies.after([check], a.dense_shape), shapes.size(a.values)
        with_both = joining.concat([dependencies.after([check], x.indices) for x in (a, b)], 0)
        places, ids, count = _distinct(with_both, shape)
        left, right = (
            unsorted_segment_sum(a.values, ids[:split], count),
            unsorted_segment_sum(b.values, ids[split:], count),
        )
        return reorder(SparseTensor(places, combine(left, right), shape))


def maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The larger of two sparse tensors, wherever either lists an element."""
    return _combined(arithmetic.maximum, sp_a, sp_b, name or "SparseSparseMaximum")


def minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The smaller of two sparse tensors, wherever either lists an element."""
    return _combined(arithmetic.minimum, sp_a, sp_b, name or "SparseSparseMinimum")


def sparse_dense_cwise_add(sp_t: SparseTensor, dense_t: Any) -> SparseTensor:
    """Each listed value, plus the element of `dense_t` that broadcasts to its place."""
    ones = sp_t._with_values(constants.ones_like(sp_t.values))
    return sp_t._with_values(sp_t.values + (ones * convert(dense_t, sp_t.dtype)).values)
