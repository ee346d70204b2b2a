"""Reductions of ragged tensors, as reductions of segments of their values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.ops import constants, logic, reductions, segments
from rtensor._engine.ops.arithmetic import maximum, truediv
from rtensor._engine.ops.build import as_integers, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import sqrt
from rtensor._engine.ops.gathering import gather, unsorted_segment_sum
from rtensor.ragged._elementwise import flat, flattened_alike, is_ragged
from rtensor.ragged._joining import expand_dims
from rtensor.ragged.splits import splits_of
from rtensor.ragged.tensor import RaggedTensor, as_values, axis_of, rank_of, split

Reducer = Callable[..., Any]


def by_segment(reduce: Reducer, data: Any, segment_ids: Any, num_segments: Any) -> Any:
    """An unsorted reduction of segments. Each row of the result is as long as the longest that goes into it."""
    data = as_values(data)
    ids = as_values(segment_ids) if is_ragged(segment_ids) else as_integers(segment_ids)
    if is_ragged(ids) or (is_ragged(data) and rank_of(ids) > 1):
        data, ids = flattened_alike(data, ids)
    if not is_ragged(data):
        return reduce(data, ids, num_segments)
    splits = splits_of(maximum(segments.unsorted_segment_max(data.row_lengths(), ids, num_segments), 0))
    targets = gather(ids, data.value_rowids())
    places = logic.where_v2(
        targets < 0, -constants.ones([], splits.dtype), gather(splits, maximum(targets, 0)) + data._columns()
    )
    return split(by_segment(reduce, data.values, places, splits[-1]), splits)


def _ones_like(x: Any) -> Any:
    return x.with_flat_values(constants.ones_like(flat(x))) if is_ragged(x) else constants.ones_like(x)


def _divided(total: Any, count: Any) -> Any:
    quotient = truediv(flat(total), flat(count))
    return total.with_flat_values(quotient) if is_ragged(total) else quotient


def segment_mean(data: Any, segment_ids: Any, num_segments: Any, by_root: bool = False) -> Any:
    data = as_values(data)
    total, count = (by_segment(unsorted_segment_sum, x, segment_ids, num_segments) for x in (data, _ones_like(data)))
    return _divided(total, sqrt(count) if by_root else count)


def _along(whole: Reducer, in_segments: Reducer, x: Any, axis: int) -> Any:
    if not isinstance(x, RaggedTensor):
        return whole(x, axis)
    if axis > 1:
        return x.with_values(_along(whole, in_segments, x.values, axis - 1))
    if axis == 1:
        return by_segment(in_segments, x.values, x.value_rowids(), x.nrows())
    return by_segment(in_segments, x, constants.zeros_like(x.row_starts()), 1).values


def reducer(whole: Reducer, in_segments: Reducer) -> Reducer:
    """The ragged form of the reduction `whole`."""

    def reduce(
        input_tensor: Any, axis: Any = None, keepdims: Any = None, reduction_indices: Any = None, keep_dims: Any = None
    ) -> Any:
        x, axis = as_values(input_tensor), either("axis", axis, "reduction_indices", reduction_indices)
        keeps = either("keepdims", keepdims, "keep_dims", keep_dims)
        if axis is None:
            return constants.fill([1] * rank_of(x), whole(flat(x))) if keeps else whole(flat(x))
        known = constants.get_static_value(axis)
        listed = [axis] if known is None else as_integers(known)._static.value.flat  # type: ignore[union-attr]
        for each in sorted({axis_of(x, each) for each in listed}, reverse=True):
            x = _along(whole, in_segments, x, each)
            x = expand_dims(x, each) if keeps else x
        return x

    return reduce


reduce_sum = reducer(reductions.reduce_sum, unsorted_segment_sum)


def reduce_mean(input_tensor: Any, **options: Any) -> Any:
    x = as_values(input_tensor)
    return _divided(reduce_sum(x, **options), reduce_sum(_ones_like(x), **options))


def on_truths(reduce: Reducer) -> Reducer:
    """A reduction of the segments of booleans, from that of integers."""
    return lambda data, ids, count: reduce(cast(data, dtypes.int32), ids, count) > 0
