"""Ops that compare the elements of a tensor with each other: argmax, top_k, sort and unique."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import REAL, DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, OtherName, register, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import batch_rules, constants, gathering, logic, reductions, shapes
from rtensor._engine.ops.build import apply, const, convert, create, either
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.shape_rules import (
    axis_in,
    known_integers,
    known_shape,
    unknown_sizes,
    with_rank,
    with_rank_from,
    with_size,
)


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def _winner_shape(x: Static, axis: Static, output_type: DType) -> Dims:
    index = axis.integer()
    if x.dims is None or index is None:
        return unknown_sizes(x.rank and x.rank - 1)
    return with_size(x.dims, axis_in(index, len(x.dims)))


def _winner(op_type: str, find: Formula, extreme: str) -> None:
    def kernel(xp: Any, x: Array, axis: Array, output_type: DType) -> Any:
        if x.shape[axis.item()] == 0:
            raise Refusal(f"has nothing to choose from: axis {axis} of {list(x.shape)} is empty")
        return find(x, axis.item()).astype(output_type._numpy)

    def decompose(x: Tensor, axis: Tensor, output_type: DType) -> Tensor:
        """The least index at which `x` has its extreme, or is NaN."""
        dims, [index] = known_shape(x), known_integers(axis)
        wins = logic.equal(x, apply(extreme, x, index, keep_dims=True))
        if x.dtype.is_floating:
            wins |= logic.is_nan(x)
        numbers = np.arange(dims[index], dtype=output_type._numpy).reshape(-1, *[1] * len(dims[index:][1:]))
        return reductions.reduce_min(logic.where_v2(wins, const(numbers), const(numbers.max())), index)

    register(OpDef(
        op_type, ("input", setting("dimension")), _winner_shape, kernel, outputs=("output_type",), dtypes=REAL,
        attrs={"output_type": attr.index_type(dtypes.int64)}, allocates=True, batch=batch_rules.along("dimension"),
        decompose=decompose, decomposes_only_on_gpu=True,
    ))  # fmt: skip


_winner("ArgMax", lambda x, axis: x.argmax(axis), "Max")
_winner("ArgMin", lambda x, axis: x.argmin(axis), "Min")


def arg_max(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """The older spelling of `argmax`."""
    return apply("ArgMax", input, dimension, name=name, output_type=as_dtype(output_type))


def arg_min(input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None) -> Tensor:
    """The older spelling of `argmin`."""
    return apply("ArgMin", input, dimension, name=name, output_type=as_dtype(output_type))


def argmax(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """The index of the first largest value along `axis`, which is 0 by default."""
    axis = either("axis", axis, "dimension", dimension)
    return arg_max(input, 0 if axis is None else axis, output_type, name)


def argmin(
    input: Any, axis: Any = None, name: str | None = None, dimension: Any = None, output_type: Any = dtypes.int64
) -> Tensor:
    """The index of the first smallest value along `axis`, which is 0 by default."""
    axis = either("axis", axis, "dimension", dimension)
    return arg_min(input, 0 if axis is None else axis, output_type, name)


def _top_shape(x: Static, k: Static) -> list[Dims]:
    dims, count = with_rank_from(x, 1, "input"), k.integer()
    if count is not None and (count < 0 or (dims and dims[-1] is not None and count > dims[-1])):
        raise Refusal(f"cannot take the top {count} along the last axis of {x}")
    return [dims and (*dims[:-1], count)] * 2


def _descending(xp: Any, x: Array) -> Any:
    """A stable sort of the reversed rows, read backwards, descends and keeps ties in their first order."""
    return x.shape[-1] - 1 - xp.argsort(x[..., ::-1], -1, kind="stable")[..., ::-1]


def _top_order(xp: Any, x: Array, k: int) -> Any:
    """For a few of many, only those few are sorted, unless there is a tie for the last place."""
    if 0 < k < x.shape[-1] // 8:
        is_among = ~(x < xp.partition(x, -k, -1)[..., -k, None])  # NaN counts as the largest
        if (is_among.sum(-1) == k).all():
            places = xp.flatnonzero(is_among).reshape(*x.shape[:-1], k) % x.shape[-1]
            return xp.take_along_axis(places, _descending(xp, xp.take_along_axis(x, places, -1)), -1)
    return _descending(xp, x)[..., :k]


def _top_k(xp: Any, x: Array, k: Array) -> list[Any]:
    order = _top_order(xp, x, k.item())
    return [xp.take_along_axis(x, order, -1), order.astype(xp.int32)]


def _top_k_gradient(op: Operation, upstream: Tensor, _: Tensor) -> Gradients:
    x, order = op.inputs[0], op.outputs[1]
    shape, count = shapes.shape(x), shapes.size(x)
    row_starts = shapes.reshape(constants.range(count), shape)[..., :1]
    return shapes.reshape(gathering.unsorted_segment_sum(upstream, row_starts + order, count), shape), None


register(OpDef(
    "TopKV2", ("input", setting("k", dtypes.int32)), _top_shape, _top_k, outputs=("T", dtypes.int32), dtypes=REAL,
    attrs={"sorted": attr.bool(True).node_only}, output_names=("values", "indices"), gradient=_top_k_gradient,
    allocates=True, batch=batch_rules.along(-1),
    other_names=(OtherName("TopK", attrs={"k": attr.int, "sorted": attr.bool(True)}),),
))  # fmt: skip


def top_k(input: Any, k: Any = 1, sorted: bool = True, name: str | None = None) -> TopKV2:
    """The `k` largest values along the last axis and their indices. They are always in descending order."""
    return TopKV2(*create("TopKV2", input, k, name=name, sorted=bool(sorted)).outputs)


def _flipped(x: Tensor) -> Tensor:
    """Values in the opposite order. Negating would wrap at the ends of an integer type, where -1 - x does not."""
    return -x if x.dtype.is_floating else apply("Sub", x.dtype.max if x.dtype.is_unsigned else -1, x)


def _sorted(values: Any, axis: int, direction: str, wants_order: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"{direction} should be one of ASCENDING, DESCENDING")
    index = as_int(axis)
    convert(index, name="axis")  # unused in TensorFlow too, but it counts towards seeds
    x = convert(values, name="values")
    x = _flipped(x) if direction == "ASCENDING" else x
    count = shapes.shape(x)[index]
    shapes.rank(x)
    swap = None
    if index != -1 and index + 1 != x.shape.rank:
        order = list(range(len(x.shape)))
        order[index], order[-1] = order[-1], order[index]
        swap = const(np.array(order, np.int32), "transposition")
    result: Tensor = top_k(x if swap is None else shapes.transpose(x, swap), count)[wants_order]
    result = result if swap is None else shapes.transpose(result, swap)
    return _flipped(result) if direction == "ASCENDING" and not wants_order else result


def sort(values: Any, axis: int = -1, direction: str = "ASCENDING", name: str | None = None) -> Tensor:
    """`values` in order along `axis`."""
    with name_scope(name, "sort", [values]):
        return _sorted(values, axis, direction, wants_order=False)


def argsort(
    values: Any, axis: int = -1, direction: str = "ASCENDING", stable: bool = False, name: str | None = None
) -> Tensor:
    """The indices that put `values` in order along `axis`. The sort is always stable."""
    with name_scope(name, "argsort", [values]):
        return _sorted(values, axis, direction, wants_order=True)


_FEW_TO_SORT = 256


def _unique(xp: Any, x: Array, out_idx: DType) -> list[Any]:
    """Every step of a sparse optimiser comes here, with a batch of row numbers: too few to repay three sorts."""
    if x.dtype.kind not in "iu" or len(x) > _FEW_TO_SORT:
        return _unique_with_counts(xp, x, out_idx)[:2]
    places: dict[int, int] = {}
    groups = [places.setdefault(item, len(places)) for item in x.tolist()]
    return [xp.array(list(places), x.dtype), xp.array(groups, out_idx._numpy)]


def _unique_with_counts(xp: Any, x: Array, out_idx: DType) -> list[Any]:
    _, first, groups, counts = xp.unique(x, True, True, True, equal_nan=False)
    order = xp.argsort(first)
    return [x[first[order]], xp.argsort(order)[groups].astype(out_idx._numpy), counts[order].astype(out_idx._numpy)]


def _unique_slices_shape(x: Static, axis: Static, out_idx: DType) -> list[Dims]:
    with_rank(axis, 1, "axis")
    axes = axis.entries()
    if axes == ():
        with_rank(x, 1, "x")
    elif axes is not None and len(axes) > 1:
        raise Refusal(f"takes at most one axis, but got {len(axes)}")
    elif axes and axes[0] is not None and x.rank is not None and not -x.rank <= axes[0] < x.rank:
        raise Refusal(f"cannot take axis {axes[0]} of the shape {x}")
    return [x.dims and (None,) * len(x.dims), (None,), (None,)]


def _unique_slices(xp: Any, x: Array, axis: Array, out_idx: DType) -> list[Any]:
    along = int(axis[0]) if axis.size else 0
    places: dict[tuple[Any, ...], int] = {}
    keys = (tuple(part.ravel().tolist()) for part in xp.moveaxis(x[..., None], along % x.ndim, 0))
    groups = xp.array([places.setdefault(key, len(places)) for key in keys], out_idx._numpy)
    _, first, counts = xp.unique(groups, return_index=True, return_counts=True)
    return [xp.take(x, first, along), groups, counts.astype(out_idx._numpy)]


_INDEX_ATTR = {"out_idx": attr.index_type(dtypes.int32)}
register(OpDef(
    "Unique", ("x",), outputs=("T", "out_idx"), attrs=_INDEX_ATTR, output_names=("y", "idx"),
    shape=lambda x, out_idx: [(None,), with_rank(x, 1, "x")], kernel=_unique, allocates=True,
))  # fmt: skip
register(OpDef(
    "UniqueWithCounts", ("x",), outputs=("T", "out_idx", "out_idx"), attrs=_INDEX_ATTR,
    output_names=("y", "idx", "count"), shape=lambda x, out_idx: [(None,), with_rank(x, 1, "x"), (None,)],
    kernel=_unique_with_counts, allocates=True,
))  # fmt: skip
register(OpDef(
    "UniqueWithCountsV2", ("x", setting("axis", "Taxis")), outputs=("T", "out_idx", "out_idx"), attrs=_INDEX_ATTR,
    output_names=("y", "idx", "count"), shape=_unique_slices_shape, kernel=_unique_slices, allocates=True,
))  # fmt: skip


def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """The distinct values `y` of a vector, in order of first appearance, and `idx` such that `y[idx]` is `x`."""
    return Unique(*create("Unique", x, name=name, out_idx=as_dtype(out_idx)).outputs)


def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> UniqueWithCounts:
    """Like `unique`, and how often each value appears."""
    return UniqueWithCounts(*create("UniqueWithCounts", x, name=name, out_idx=as_dtype(out_idx)).outputs)


def _difference_shape(x: Static, y: Static, out_idx: DType) -> list[Dims]:
    with_rank(x, 1, "x")
    with_rank(y, 1, "y")
    return [(None,), (None,)]


def _difference(xp: Any, x: Array, y: Array, out_idx: DType) -> list[Any]:
    if x.dtype.hasobject:  # NumPy would compare every pair of strings
        unwanted = set(y)
        kept = xp.flatnonzero([item not in unwanted for item in x])
    else:
        kept = xp.flatnonzero(~xp.isin(x, y))
    return [x[kept], kept.astype(out_idx._numpy)]


register(OpDef(
    "ListDiff", ("x", "y"), _difference_shape, _difference, outputs=("T", "out_idx"),
    attrs=_INDEX_ATTR, output_names=("out", "idx"), allocates=True,
))  # fmt: skip


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: str | None = None) -> ListDiff:
    """The entries of `x` that are not in `y`, and their indices."""
    return ListDiff(*create("ListDiff", x, y, name=name, out_idx=as_dtype(index_dtype)).outputs)
