"""New ragged tensors."""

from __future__ import annotations

import builtins
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.ops import constants
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor.ragged.tensor import RaggedTensor, ranges, split
from rtensor.ragged.values import RaggedTensorValue, levels_of


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A ragged tensor of a nested list, or a dense one if no dimension is ragged."""
    if isinstance(pylist, RaggedTensor | RaggedTensorValue):
        raise TypeError(f"pylist must be a nested list, not a {type(pylist).__name__}.")
    items, nested_splits, shape = levels_of(pylist, ragged_rank, inner_shape)
    with name_scope(name, "RaggedConstant"):
        values: Any = constants.constant(items, dtype, shape, "values")
        for splits in reversed(nested_splits):
            values = split(values, constants.constant(splits, row_splits_dtype))
        return values


def placeholder(dtype: Any, ragged_rank: int, value_shape: Any = None, name: str | None = None) -> Any:
    """What a run feeds a `RaggedTensorValue`. `value_shape` is that of one flat value."""
    if ragged_rank == 0:
        return constants.placeholder(dtype, value_shape, name)
    with name_scope(name, "RaggedPlaceholder"):
        values: Any = constants.placeholder(dtype, TensorShape([None]).concatenate(value_shape), "flat_values")
        for level in reversed(builtins.range(ragged_rank)):
            values = split(values, constants.placeholder(dtypes.int64, [None], f"row_splits_{level}"))
        return values


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """A row for each range. Each argument is a vector or a scalar."""
    with name_scope(name, "RaggedRange", [starts, limits, deltas]):
        given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
        bounds = [convert(x, dtype and as_dtype(dtype)) for x in given]
        widest = max((x.dtype for x in bounds), key=lambda kind: (kind.is_floating, kind.size))
        starts, limits, deltas = (cast(x, widest) for x in bounds)
        return ranges(starts, limits, deltas, as_dtype(row_splits_dtype))
