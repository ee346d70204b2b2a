"""Reductions over the slices that share a segment id. The unsorted sum is with `gather`, whose gradient it is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, TypeAlias

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import INTEGER, NUMERIC, REAL, DType, as_dtype, float64
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, indices, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, elementary, joining, logic, shapes
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Formula, Gradients, documented
from rtensor._engine.ops.gathering import by_segment, register_unsorted, slice_shape, unsorted_segment_sum
from rtensor._engine.ops.shape_rules import first_shape, with_rank

#: From an op, sorted or not, the derivative of each segment's result by each element of its data.
_Slopes: TypeAlias = Callable[[Operation], Tensor]


class SortedReducer(Protocol):
    def __call__(self, data: Any, segment_ids: Any, name: str | None = None) -> Tensor: ...


def _over_own_segment(op: Operation, values: Tensor, op_type: str = "UnsortedSegmentSum") -> Tensor:
    """For each of `values`, which have the shape of the op's data, the reduction of those in its segment."""
    ids = op.inputs[1]
    return by_segment(apply(op_type, values, ids, shapes.shape(op.outputs[0])[0]), ids)


def _mean_slopes(op: Operation) -> Tensor:
    return 1 / _over_own_segment(op, constants.ones_like(op.inputs[0]))


def _extreme_slopes(op: Operation) -> Tensor:
    data, ids = op.inputs[:2]
    is_winner = casts.cast(logic.equal(data, by_segment(op.outputs[0], ids)), data.dtype)
    return is_winner / arithmetic.maximum(_over_own_segment(op, is_winner), 1)  # ties share evenly


def _product_slopes(op: Operation) -> Tensor:
    """The product of the other factors, with the zeros counted apart so that nothing is divided by one."""
    is_zero = casts.cast(logic.equal(op.inputs[0], 0), op.inputs[0].dtype)
    factors = op.inputs[0] + is_zero
    others = casts.conj(_over_own_segment(op, factors, "UnsortedSegmentProd") / factors)
    return logic.where_v2(logic.equal(_over_own_segment(op, is_zero), is_zero), others, 0)


def _gradient(slopes: _Slopes | None) -> Callable[[Operation, Tensor], Gradients]:
    def gradient(op: Operation, upstream: Tensor) -> Gradients:
        spread = by_segment(upstream, op.inputs[1])
        return (spread if slopes is None else spread * slopes(op), *[None] * (len(op.inputs) - 1))

    return gradient


def _sorted_shape(data: Static, ids: Static, count: int | None = None) -> Dims:
    """`count` is no attr. A plan gives it where it knows the last of the fed ids."""
    dims = slice_shape(data, Static(with_rank(ids, 1, "segment_ids")), "segment_ids")
    return None if dims is None else (count, *dims)


def _sorted_shape_in_run(data: Static, ids: Static, count: int | None = None) -> Dims:
    if ids.value is not None and ids.value.size and ids.value.flat[-1] >= 0:
        count = int(ids.value.flat[-1]) + 1
    return _sorted_shape(data, ids, count)


def _are_sorted(ids: Array) -> bool:
    return not (ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any()))


def _checked_order(xp: Any, ids: Array, earlier: Array | None = None) -> Array:
    if not _are_sorted(ids):
        raise Refusal("needs segment ids that are sorted and not negative", "The unsorted_segment ops take any.")
    return ids


# Not one of TensorFlow's ops: it gives the ids back. For compiled code, `earlier` has the id before each, or 0.
register(OpDef(
    "_CheckedOrder", ("ids", "earlier"), first_shape, _checked_order, dtypes=INTEGER, fails_for=INTEGER,
    scalar=lambda m, ids, earlier: m.required(ids >= earlier, ids),
))  # fmt: skip


def _as_unsorted(data: Tensor, ids: Tensor, averages: bool, count: int | None = None) -> Tensor | None:
    """For ids that are constant or whose last is known. No others give the result a known shape."""
    if (known := ids._static.value) is not None and _are_sorted(known):
        count = int(known[-1]) + 1
    elif count is None:
        return None
    else:
        earlier = joining.concat([constants.zeros([1], ids.dtype), ids[:-1]], 0)
        ids = apply("_CheckedOrder", ids, earlier, name="checked")
    sums = unsorted_segment_sum(data, ids, count)
    if not averages:
        return sums
    sizes = casts.cast(unsorted_segment_sum(constants.ones_like(ids, float64), ids, count), data.dtype)
    return arithmetic.truediv(sums, shapes.reshape(arithmetic.maximum(sizes, 1), [-1, *[1] * (len(data.shape) - 1)]))


def _sorted(
    op_type: str,
    summary: str,
    allowed: frozenset[DType],
    reduce: Formula,
    empty: int,
    slopes: _Slopes | None = None,
    decompose: Formula | None = None,
) -> SortedReducer:
    """Register an op that is `reduce(xp, data, starts)` of the runs of equal ids, and return its public function."""

    def kernel(xp: Any, data: Array, ids: Array, count: int | None = None) -> Any:
        _checked_order(xp, ids)
        result = xp.full((int(ids[-1]) + 1 if ids.size else 0, *data.shape[1:]), empty, data.dtype)
        if ids.size:
            starts = xp.flatnonzero(xp.concatenate([[True], ids[1:] != ids[:-1]]))
            result[ids[starts]] = reduce(xp, data, starts)
        return result

    inputs = ("data", indices("segment_ids"))
    register(OpDef(
        op_type, inputs, _sorted_shape, kernel, dtypes=allowed, gradient=_gradient(slopes), allocates=True,
        shape_in_run=_sorted_shape_in_run, decompose=decompose,
    ))  # fmt: skip

    def function(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
        return apply(op_type, data, segment_ids, name=name)

    return documented(function, op_type, f"Row i is {summary} of the rows whose sorted id is i, or {empty} if none is.")


def _means(xp: Any, data: Array, starts: Array) -> Any:
    totals = xp.add.reduceat(data, starts)
    counts = xp.diff(starts, append=len(data)).reshape(-1, *[1] * (data.ndim - 1))
    return totals / counts if data.dtype.kind in "fc" else (totals - xp.fmod(totals, counts)) // counts


def _runs(ufunc: str) -> Formula:
    return lambda xp, data, starts: getattr(xp, ufunc).reduceat(data, starts)


segment_sum = _sorted("SegmentSum", "the sum", NUMERIC, _runs("add"), 0, None, partial(_as_unsorted, averages=False))
segment_mean = _sorted(
    "SegmentMean", "the mean", NUMERIC, _means, 0, _mean_slopes, partial(_as_unsorted, averages=True)
)
segment_prod = _sorted("SegmentProd", "the product", NUMERIC, _runs("multiply"), 1, _product_slopes)
segment_max = _sorted("SegmentMax", "the largest", REAL, _runs("maximum"), 0, _extreme_slopes)
segment_min = _sorted("SegmentMin", "the smallest", REAL, _runs("minimum"), 0, _extreme_slopes)

register_unsorted("UnsortedSegmentProd", NUMERIC, "multiply", lambda dtype: 1, _gradient(_product_slopes))
register_unsorted("UnsortedSegmentMax", REAL, "maximum", lambda dtype: as_dtype(dtype).min, _gradient(_extreme_slopes))
register_unsorted("UnsortedSegmentMin", REAL, "minimum", lambda dtype: as_dtype(dtype).max, _gradient(_extreme_slopes))


@dispatching
def unsorted_segment_prod(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """Like `unsorted_segment_sum`, but products. An empty segment gives 1."""
    return apply("UnsortedSegmentProd", data, segment_ids, num_segments, name=name)


@dispatching
def unsorted_segment_max(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """Like `unsorted_segment_sum`, but the largest values. An empty segment gives the lowest finite number."""
    return apply("UnsortedSegmentMax", data, segment_ids, num_segments, name=name)


@dispatching
def unsorted_segment_min(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """Like `unsorted_segment_sum`, but the smallest values. An empty segment gives the highest finite number."""
    return apply("UnsortedSegmentMin", data, segment_ids, num_segments, name=name)


def _sums_and_sizes(data: Any, ids: Any, count: Any) -> tuple[Tensor, Tensor]:
    """Each segment's sum, and its size in a shape that broadcasts against that. An empty one counts as 1."""
    data, ids = convert(data), convert(ids)
    sizes = unsorted_segment_sum(constants.ones(shapes.shape(ids), data.dtype), ids, count)
    sizes = arithmetic.maximum(shapes.reshape(sizes, [count, *[1] * (len(data.shape) - len(ids.shape))]), 1)
    return unsorted_segment_sum(data, ids, count), sizes


@dispatching
def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """`unsorted_segment_sum`, divided by the size of each segment."""
    with name_scope(name, "UnsortedSegmentMean", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return arithmetic.truediv(sums, sizes)


@dispatching
def unsorted_segment_sqrt_n(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """`unsorted_segment_sum`, divided by the square root of the size of each segment."""
    with name_scope(name, "UnsortedSegmentSqrtN", [data, segment_ids]):
        sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
        return arithmetic.truediv(sums, elementary.sqrt(sizes))
