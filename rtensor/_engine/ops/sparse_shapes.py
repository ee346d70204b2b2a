"""Joining, cutting and resizing sparse tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import are_compatible, show
from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.limits import check_parts
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import constants, dependencies, joining, logic, ordering, shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import convert, either
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather, one_hot
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.reductions import reduce_all, reduce_max
from rtensor._engine.ops.sparse import reorder, retain
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue


class KeywordRequired:
    """The default of a first parameter that is there only to refuse arguments by position."""

    def __repr__(self) -> str:
        return "KeywordRequired()"


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    """`convert_to_tensor`, which leaves a sparse tensor sparse."""
    if not isinstance(value, SparseTensor | SparseTensorValue):
        return constants.convert_to_tensor(value, dtype, name)
    x = SparseTensor.from_value(value)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(x.dtype):
        raise RuntimeError(f"The sparse tensor is {x.dtype.name}, not {dtypes.as_dtype(dtype).name}.")
    return x


def _marker(axis: Any, x: SparseTensor) -> Tensor:
    """A vector with an entry for each axis of `x`: 1 for this one, and otherwise 0."""
    rank = shapes.size(x.dense_shape)
    return one_hot(gather(constants.range(rank), logic.where_v2(axis < 0, axis + rank, axis)), rank, dtype=int64)


def concat(
    axis: Any,
    sp_inputs: Sequence[Any],
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """Sparse tensors, joined along an axis. Their other sizes must agree, unless they may expand to the largest."""
    axis, parts = as_int(either("axis", axis, "concat_dim", concat_dim)), list(map(SparseTensor.from_value, sp_inputs))
    if len(parts) == 1:
        return parts[0]
    with name_scope(name, "SparseConcat", [tensor for x in parts for tensor in x._parts]):
        marker, sizes = _marker(axis, parts[0]), joining.stack([x.dense_shape for x in parts])
        others = sizes * (1 - marker)
        shape = reduce_max(others, 0)
        if not (expand_nonconcat_dim or expand_nonconcat_dims):
            fits = require(reduce_all(logic.equal(others, shape)), ["The shapes differ on another axis:", sizes], 100)
            shape = dependencies.after([fits], shape)
        places = []
        for x in parts:
            places.append(x.indices + shape * marker)
            shape += x.dense_shape * marker
        return reorder(SparseTensor(joining.concat(places, 0), joining.concat([x.values for x in parts], 0), shape))


def slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The block of shape `size` at `start`, or as much of it as lies inside."""
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseSlice", x._parts):
        start, size = convert(start, int64), convert(size, int64)
        moved = SparseTensor(x.indices - start, x.values, maximum(minimum(size, x.dense_shape - start), 0))
        return retain(moved, reduce_all((moved.indices >= 0) & (moved.indices < size), 1))


def split(
    keyword_required: Any = KeywordRequired(),  # noqa: B008
    sp_input: Any = None,
    num_split: int | None = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> list[SparseTensor]:
    """`num_split` blocks along an axis. If they cannot be equal, the first ones are larger by 1."""
    axis = either("axis", axis, "split_dim", split_dim)
    if not isinstance(keyword_required, KeywordRequired) or sp_input is None or num_split is None or axis is None:
        raise ValueError("sparse_split needs sp_input, num_split and axis, each by keyword.")
    if (count := as_int(num_split)) < 1:
        raise ValueError(f"num_split must be 1 or more, not {count}.")
    check_parts(count)
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "SparseSplit", x._parts):
        marker = _marker(cast(axis, dtypes.int32), x)
        length = x.dense_shape * marker
        starts = [length // count * number + minimum(length % count, number) for number in range(count + 1)]
        return [slice(x, starts[n], x.dense_shape - length + starts[n + 1] - starts[n]) for n in range(count)]


def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """The same elements, with a new axis of size 1: by default the last."""
    x = SparseTensor.from_value(sp_input)
    with name_scope(name, "expand_dims", x._parts):
        axis, rank = -1 if axis is None else as_int(axis), x.dense_shape._dims and x.dense_shape._dims[0]
        if isinstance(rank, int) and not -rank - 1 <= axis <= rank:
            raise ValueError(f"The axis must be in [{-rank - 1}, {rank}], but is {axis}.")
        at = axis if axis >= 0 else axis + 1 + shapes.size(x.dense_shape)
        places = joining.concat([x.indices[:, :at], constants.zeros_like(x.indices[:, :1]), x.indices[:, at:]], 1)
        return SparseTensor(places, x.values, joining.concat([x.dense_shape[:at], [1], x.dense_shape[at:]], 0))


def eye(num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None) -> SparseTensor:
    """A sparse matrix with ones on its diagonal."""
    with name_scope(name, "eye", [num_rows, num_columns]):
        rows, columns = cast(num_rows, int64), cast(num_rows if num_columns is None else num_columns, int64)
        steps = constants.range(minimum(rows, columns))
        return SparseTensor(joining.stack([steps, steps], 1), constants.ones_like(steps, dtype), [rows, columns])


def mask(a: IndexedSlices, mask_indices: Any, name: str | None = None) -> IndexedSlices:
    """`a` without the rows `mask_indices`."""
    with name_scope(name, "sparse_mask", [a, mask_indices]):
        rows, positions = ordering.setdiff1d(a.indices, mask_indices)
        return IndexedSlices(gather(a.values, positions), rows, a.dense_shape)


def merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: str | None = None, already_sorted: bool = False
) -> SparseTensor:
    """`sp_values`, with the ids as their places on the last axis. Several tensors of ids give several axes."""
    is_single = isinstance(sp_ids, SparseTensor | SparseTensorValue)
    if is_single == isinstance(vocab_size, list | tuple):
        raise TypeError("vocab_size must be one size for one sparse tensor of ids, and a list for a list of them.")
    ids = list(map(SparseTensor.from_value, [sp_ids] if is_single else sp_ids))
    sizes, x = [vocab_size] if is_single else vocab_size, SparseTensor.from_value(sp_values)
    if len(ids) != len(sizes):
        raise ValueError(f"sp_ids has {len(ids)} tensors, but vocab_size has {len(sizes)} sizes.")
    with name_scope(name, "SparseMerge", x._parts):
        places = joining.concat([ids[0].indices[:, :-1], *(cast(each.values, int64)[:, None] for each in ids)], 1)
        shape = joining.concat([ids[0].dense_shape[:-1], [cast(size, int64) for size in sizes]], 0)
        result = SparseTensor(places, x.values, shape)
        return result if already_sorted else reorder(result)


def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same elements under a shape that is no smaller. By default, under the tightest that holds them."""
    x = SparseTensor.from_value(sp_input)
    with name_scope("SparseResetShape", values=x._parts):
        if new_shape is None:
            return SparseTensor(x.indices, x.values, maximum(reduce_max(x.indices, 0), -1) + 1)
        shape = cast(convert(new_shape), int64)
        old, new = x.dense_shape._static, shape._static
        if not are_compatible(old.dims, new.dims) or (
            old.value is not None and new.value is not None and np.any(new.value < old.value)
        ):
            raise ValueError(f"The new shape {show(new.entries())} does not cover the old, {show(old.entries())}.")
        covers = logic.equal(shapes.size(shape), shapes.size(x.dense_shape)) & reduce_all(x.dense_shape <= shape)
        check = require(covers, ["The new shape does not cover the old:", shape, x.dense_shape], 100)
        return SparseTensor(x.indices, x.values, dependencies.after([check], shape))
