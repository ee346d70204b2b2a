"""Choosing parts of ragged tensors. All of it comes down to gathering rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, gathering, joining, logic, ordering, shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import as_integers, convert
from rtensor._engine.ops.casts import cast
from rtensor.ragged._elementwise import aligned, flat, flattened_alike
from rtensor.ragged._joining import expand_dims, take
from rtensor.ragged.splits import agreed, checked, segment_ids_to_row_splits
from rtensor.ragged.tensor import (
    RaggedTensor,
    as_ragged,
    as_values,
    axis_of,
    ranges,
    rank_of,
    row_count,
    split,
)


def _elements(x: Any, rows: Any, columns: Any) -> Any:
    """Where `x[rows, columns]` are among the values of `x`."""
    x = as_ragged(x)
    rows, columns = cast(rows, x.row_splits.dtype), cast(columns, x.row_splits.dtype)
    is_inside = (columns >= 0) & (columns < gathering.gather(x.row_lengths(), rows))
    columns = checked(columns, is_inside, "An index is out of range for its row of a ragged tensor.")
    return gathering.gather(x.row_starts(), rows) + columns


def gather(params: Any, indices: Any, axis: Any = None, batch_dims: int = 0) -> Any:
    params = as_values(params)
    indices = as_values(indices) if hasattr(indices, "row_splits") else as_integers(indices)
    if batch_dims or (axis is not None and axis_of(params, axis)):
        raise ValueError("With ragged tensors, gather takes whole rows: axis and batch_dims must be 0.")
    if isinstance(indices, RaggedTensor):
        return indices.with_values(gather(params, indices.values))
    if not isinstance(params, RaggedTensor) or rank_of(indices) == 1:
        return take(params, indices)
    return take(params, indices[None])[0] if rank_of(indices) == 0 else gather(params, as_ragged(indices))


def gather_nd(params: Any, indices: Any, batch_dims: int = 0) -> Any:
    params, indices = as_values(params), as_values(indices)
    if batch_dims:
        raise ValueError("With ragged tensors, batch_dims must be 0.")
    if rank_of(indices) == 1:
        return gather_nd(params, indices[None])[0]
    if rank_of(indices) > 2:
        return (rows := as_ragged(indices)).with_values(gather_nd(params, rows.values))
    if indices.shape[1].value == 0:
        return take(expand_dims(params, 0), constants.zeros(shapes.shape(indices)[:1], dtypes.int32))
    places, *deeper = joining.unstack(indices, axis=1)
    for columns in deeper:
        params = as_ragged(params)
        places, params = _elements(params, places, columns), params.values
    return take(params, places)


def batch_gather(params: Any, indices: Any) -> Any:
    params, indices = as_values(params), as_values(indices)
    if rank_of(indices) == 1:
        return take(params, indices)
    params, indices = as_ragged(params), as_ragged(indices)
    if rank_of(indices) > 2:
        return split(batch_gather(params.values, indices.values), agreed(indices.row_splits, params.row_splits))
    is_paired = logic.equal(params.nrows(dtypes.int64), indices.nrows(dtypes.int64))
    rows = checked(indices.value_rowids(), is_paired, "params and indices must have the same number of rows.")
    return indices.with_values(take(params.values, _elements(params, rows, indices.values)))


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """What `mask` keeps along its last axis. The axes before that stay, unlike in `tf.boolean_mask`."""
    with name_scope(name, "RaggedMask"):
        data, mask = as_values(data), as_values(mask, dtypes.bool)
        if rank_of(mask) == 0:
            raise ValueError("mask cannot be a scalar.")
        if rank_of(mask) == 1:
            return take(data, gathering.boolean_mask(constants.range(row_count(data, dtypes.int64)), mask))
        data, mask = as_ragged(data), as_ragged(mask)
        splits = agreed(data.row_splits, mask.row_splits)
        if rank_of(mask) == 2:
            kept = gathering.boolean_mask(split(data.values, splits).value_rowids(), mask.values)
            splits = segment_ids_to_row_splits(kept, data.nrows())
        return split(boolean_mask(data.values, mask.values), splits)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if (x is None) != (y is None):
        raise ValueError("tf.where takes both of x and y, or neither.")
    condition = as_values(condition)
    if x is None:
        sparse = condition.to_sparse()
        return gathering.boolean_mask(sparse.indices, sparse.values)
    if rank_of(condition) == 1:
        rows = constants.range(count := row_count(condition, dtypes.int64))
        return take(joining.concat([x, y], 0), logic.where(condition, rows, rows + count))
    model, operands = aligned([condition, x, y])
    return model.with_flat_values(logic.where(*operands))


def stack_dynamic_partitions(data: Any, partitions: Any, num_partitions: Any, name: str | None = None) -> RaggedTensor:
    """Row `i` has the slices of `data` for which `partitions` is `i`."""
    with name_scope(name, "SegmentStack"):
        data, partitions = as_values(data), as_values(partitions)
        if rank_of(partitions) == 0:
            data, partitions = expand_dims(data, 0), partitions[None]
        data, partitions = flattened_alike(data, partitions)
        ids = cast(partitions, dtypes.int64)
        ids = checked(ids, logic.equal(row_count(data, ids.dtype), row_count(ids, ids.dtype)), "The shapes differ.")
        order = ordering.argsort(ids)
        return RaggedTensor.from_value_rowids(take(data, order), take(ids, order), num_partitions)  # type: ignore[no-any-return]


def dynamic_partition(data: Any, partitions: Any, num_partitions: int) -> list[Any]:
    return list(stack_dynamic_partitions(data, partitions, num_partitions))


def _bound(index: Any, default: Any, lengths: Tensor, lowest: Tensor) -> Any:
    """Where an end of a slice falls in each row. `lowest` is -1 for a slice that goes backwards, and otherwise 0."""
    if index is None:
        return default
    index = cast(index, lengths.dtype)
    return minimum(maximum(logic.where_v2(index < 0, index + lengths, index), lowest), lengths + lowest)


def _sliced_rows(x: RaggedTensor, key: slice) -> RaggedTensor:
    lengths, starts = x.row_lengths(), x.row_starts()
    step = cast(1 if key.step is None else key.step, lengths.dtype)
    lowest = -cast(step < 0, lengths.dtype)
    first, last = logic.where_v2(step < 0, lengths - 1, 0), logic.where_v2(step < 0, lowest, lengths)
    ends = starts + _bound(key.start, first, lengths, lowest), starts + _bound(key.stop, last, lengths, lowest)
    kept = ranges(*ends, step)
    return kept.with_values(take(x.values, kept.values))


def _is_whole(key: Any) -> bool:
    return isinstance(key, slice) and key.start is key.stop is key.step is None


def getitem(x: Any, key: Any) -> Any:
    """Python's indexing. One index can choose from a ragged axis only once those before it are chosen too."""
    keys = list(key) if isinstance(key, list | tuple) else [key]
    if not keys:
        return x
    if not isinstance(x, RaggedTensor):
        return x[tuple(keys)]
    if dots := [position for position, item in enumerate(keys) if item is ...]:
        keys[dots[0] : dots[0] + 1] = [slice(None)] * (rank_of(x) - sum(item is not None for item in keys) + 1)
    first, *rest = keys
    if first is None:
        return expand_dims(getitem(x, rest), 0)
    if not isinstance(first, slice):
        first = convert(first)
        return getitem(getitem(x.values, slice(x.row_starts()[first], x.row_limits()[first])), rest)
    if not _is_whole(first):
        x = take(x, constants.range(x.nrows())[first])
    if not rest:
        return x
    second, *rest = rest
    if second is None:
        return expand_dims(getitem(x, [slice(None), *rest]), 1)
    if not isinstance(second, slice):
        raise ValueError("Cannot index into an inner ragged dimension: some rows may be too short. Use a slice.")
    x = x if _is_whole(second) else _sliced_rows(x, second)
    return x.with_values(getitem(x.values, [slice(None), *rest])) if rest else x


def squeeze(input: Any, axis: Any = None, squeeze_dims: Any = None) -> Any:
    x, axis = as_values(input), squeeze_dims if axis is None else axis
    if axis is None:
        raise ValueError("To squeeze a ragged tensor, name the axes.")
    axes = {axis_of(x, each) for each in np.ravel(constants.get_static_value(convert(axis)))}
    for each in sorted(axes, reverse=True):
        x = _without_axis(x, each)
    return x


def _without_axis(x: Any, axis: int) -> Any:
    if not isinstance(x, RaggedTensor):
        return shapes.squeeze(x, axis)
    if axis > 1:
        return x.with_values(_without_axis(x.values, axis - 1))
    values = checked(flat(x), logic.equal(x.row_lengths(axis), 1), "Only an axis of size 1 can be squeezed.")
    return x.with_flat_values(values).values
