"""Row splits, which say where each row of a ragged tensor starts, and the other ways to describe the same rows."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.ops.gathering import unsorted_segment_sum
from rtensor._engine.ops.reductions import cumsum, reduce_all, reduce_max
from rtensor._engine.ops.sequences import searchsorted


def as_partition(value: Any, label: str, dtype: Any = dtypes.int64) -> Tensor:
    """A vector of int32 or int64. Python's integers become `dtype`."""
    vector = constants.convert_to_tensor(value, name=label, preferred_dtype=None if hasattr(value, "dtype") else dtype)
    if vector.dtype.base_dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{label} must have dtype int32 or int64, not {vector.dtype.name}.")
    vector.shape.assert_has_rank(1)
    return vector


def checked(x: Tensor, condition: Any, complaint: str) -> Tensor:
    """`x`, in a run that fails unless all of `condition` holds."""
    holds = reduce_all(condition)
    if holds._static.value:
        return x
    with control_dependencies([create("Assert", holds, [complaint])]):
        return identity(x)


def agreed(splits: Tensor, other: Tensor) -> Tensor:
    """`splits`, in a run that fails unless `other` describes the same rows."""
    if other is splits:
        return splits
    complaint = "The ragged tensors must have rows of the same lengths."
    splits = checked(splits, logic.equal(shapes.size(splits), shapes.size(other)), complaint)
    return checked(splits, logic.equal(splits, cast(other, splits.dtype)), complaint)


def length_of(x: Tensor, dtype: Any, axis: int = 0) -> Tensor:
    size = x.shape.with_rank_at_least(axis + 1)[axis].value
    return shapes.shape(x, out_type=dtype)[axis] if size is None else convert(size, dtypes.as_dtype(dtype))


def splits_of(lengths: Tensor) -> Tensor:
    return joining.pad(cumsum(lengths), [[1, 0]])


def longest(lengths: Tensor) -> Tensor:
    return maximum(reduce_max(lengths), 0)


def row_splits_to_segment_ids(splits: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    """The number of each value's row."""
    with name_scope(name, "RaggedSplitsToSegmentIds", [splits]):
        splits = as_partition(splits, "splits")
        if splits._dims == (0,):
            raise ValueError("splits must not be empty.")
        return searchsorted(splits[1:], constants.range(splits[-1]), "right", out_type or splits.dtype.base_dtype)


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: Any = None, name: str | None = None
) -> Tensor:
    """The splits of values that lie in these rows, in order."""
    with name_scope(name, "SegmentIdsToRaggedSplits", [segment_ids]):
        ids = as_partition(segment_ids, "segment_ids")
        count = longest(ids + 1) if num_segments is None else num_segments
        return splits_of(unsorted_segment_sum(constants.ones_like(ids, out_type), ids, count))
