"""Ragged tensors made of the rows of others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import declared_dtype
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor.ragged.splits import agreed, checked, splits_of
from rtensor.ragged.tensor import RaggedTensor, as_ragged, as_values, axis_of, ranges, rank_of, row_count, split


def take(x: Any, rows: Tensor) -> Any:
    """The rows that a vector names."""
    if not isinstance(x, RaggedTensor):
        return gather(x, rows)
    places = ranges(gather(x.row_starts(), rows), gather(x.row_limits(), rows))
    return places.with_values(take(x.values, places.values))


def alike(values: Sequence[Any]) -> list[Any]:
    """Dense or ragged tensors. Literals get the dtype of the others."""
    own = (x.dtype if isinstance(x, RaggedTensor) else declared_dtype(x) for x in values)
    dtype = next(filter(None, own), None)
    return [as_values(x, dtype) for x in values]


def _all_ragged(parts: Sequence[Any]) -> list[RaggedTensor]:
    found = {x.row_splits.dtype for x in parts if isinstance(x, RaggedTensor)}
    dtype = found.pop() if len(found) == 1 else dtypes.int64
    return [as_ragged(x, dtype).with_row_splits_dtype(dtype) for x in parts]


def _joined(parts: Sequence[Any], axis: int) -> Any:
    if not any(isinstance(x, RaggedTensor) for x in parts):
        return joining.concat(list(parts), axis)
    first, *others = parts = _all_ragged(parts)
    if axis == 0:
        lengths = joining.concat([x.row_lengths() for x in parts], 0)
        return split(_joined([x.values for x in parts], 0), splits_of(lengths))
    if axis == 1:
        count = checked(first.nrows(), logic.equal([x.nrows() for x in parts], first.nrows()), "The row counts differ.")
        order = constants.range(count)[:, None] + count * list(range(len(parts)))
        in_turn = take(_joined(parts, 0), shapes.reshape(order, [-1]))
        return split(in_turn.values, in_turn.row_splits[:: len(parts)])
    splits = first.row_splits
    for other in others:
        splits = agreed(splits, other.row_splits)
    return split(_joined([x.values for x in parts], axis - 1), splits)


def concat(values: Any, axis: Any) -> Any:
    parts = alike(values if isinstance(values, list | tuple) else [values])
    if len({x.shape.ndims for x in parts} - {None}) > 1:
        raise ValueError(f"The tensors must have one rank, but have the shapes {[str(x.shape) for x in parts]}.")
    return _joined(parts, axis_of(parts[0], axis))


def stack(values: Any, axis: int = 0, name: str | None = None) -> Any:
    """`tf.stack`, of tensors whose sizes may differ."""
    with name_scope(name, "RaggedConcat"):
        parts = alike(values if isinstance(values, list | tuple) else [values])
        if not parts:
            raise ValueError("There is nothing to stack.")
        axis = axis_of(parts[0], axis, extra=1)
        if not any(isinstance(x, RaggedTensor) for x in parts):
            is_even = all(x.shape.is_fully_defined() and x.shape == parts[0].shape for x in parts)
            if axis >= rank_of(parts[0]) - is_even:
                return joining.stack(parts, axis)
        if rank_of(parts[0]) == 1:
            return concat([_with_axis(x, axis) for x in parts], axis)
        return concat([expand_dims(x, axis) for x in _all_ragged(parts)], axis)


def _with_axis(x: Any, axis: int) -> RaggedTensor:
    """With a new ragged axis, which is 0 or 1."""
    dtype = x.row_splits.dtype if isinstance(x, RaggedTensor) else dtypes.int64
    count = row_count(x, dtype)
    return split(x, constants.range(count + 1) if axis else count * [0, 1])


def expand_dims(input: Any, axis: Any = None, dim: Any = None) -> Any:
    x, axis = as_values(input), dim if axis is None else axis
    if not isinstance(x, RaggedTensor):
        return shapes.expand_dims(x, axis)
    axis = axis_of(x, axis, extra=1)
    return x.with_values(expand_dims(x.values, axis - 1)) if axis > 1 else _with_axis(x, axis)


def tile(input: Any, multiples: Any) -> Any:
    x, multiples = as_values(input), convert(multiples)
    if not isinstance(x, RaggedTensor):
        return joining.tile(x, multiples)
    x = x.with_values(tile(x.values, joining.pad(multiples[2:], [[1, 0]], constant_values=1)))
    down, across = joining.unstack(cast(multiples[:2], x.row_splits.dtype), 2)
    rows = joining.tile(constants.range(x.nrows()), [down])
    copies = take(x, shapes.reshape(joining.tile(rows[:, None], [1, across]), [-1]))
    return split(copies.values, splits_of(gather(x.row_lengths(), rows) * across))
