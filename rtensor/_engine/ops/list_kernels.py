"""The kernels of the ops on lists of tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, are_compatible, is_known, show
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.limits import check_items, check_size
from rtensor._engine.core.lists import StackedList, TensorList
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.values import zero_of


def wanted_dims(shape: Static) -> Dims:
    sizes = shape.entries() if shape.rank == 1 else None
    return None if sizes is None else tuple(None if size == -1 else size for size in sizes)


def position(index: Array, count: int) -> int:
    if index.ndim:
        raise Refusal(f"needs a scalar for 'index', but got shape {show(index.shape)}")
    if not 0 <= (place := int(index)) < count:
        raise Refusal(f"got index {index}, but the array has size {count}", "Only writes grow one of dynamic_size.")
    return place


def written_twice(index: int) -> Refusal:
    return Refusal(f"could not write to TensorArray index {index}, because it has already been written to")


def nothing_written() -> Refusal:
    return Refusal("cannot tell the shape of an item, as none has been written", "Give element_shape in full.")


def _count(count: Array) -> int:
    if count.ndim or count < 0:
        raise Refusal(f"got {count} for the size, which must be a scalar and not negative")
    return int(count)


def reserve(xp: Any, shape: Array, count: Array, element_dtype: DType) -> TensorList:
    return TensorList(_count(count))


def length(xp: Any, items: TensorList, element_dtype: None) -> Any:
    return np.int32(items.length)


def add(xp: Any, first: TensorList, *others: TensorList, element_dtype: None) -> TensorList:
    return sum(others, first)


def from_rows(xp: Any, rows: Array, shape: Array, element_dtype: DType) -> TensorList:
    return StackedList(rows) if rows.ndim and not rows.dtype.hasobject else TensorList.of(_rows(rows))


def resize(xp: Any, items: TensorList, count: Array, element_dtype: DType) -> TensorList:
    if _count(count) < items.length:
        raise Refusal(f"got {items.length} items for an array of size {count}", "To let it grow, set dynamic_size.")
    return items if count == items.length else items.with_items((), int(count))


def set_item(xp: Any, items: TensorList, index: Array, item: Any, element_dtype: DType) -> TensorList:
    place = position(index, items.length)
    if items.get(place) is not None:
        raise written_twice(place)
    return items.with_items([(place, item)], items.length)


def erase(xp: Any, items: TensorList, index: Array, element_dtype: None) -> TensorList:
    place = position(index, items.length)
    return items if items.get(place) is None else items.with_items([(place, None)], items.length)


def scatter(xp: Any, items: TensorList, rows: Array, indices: Array, element_dtype: DType) -> TensorList:
    if indices.shape != rows.shape[:1] or not rows.ndim:
        raise Refusal(f"needs one index per row, but got shapes {show(indices.shape)} and {show(rows.shape)}")
    for index, row in zip(indices, _rows(rows), strict=True):
        items = set_item(xp, items, index, row, element_dtype)
    return items


def _rows(array: Array) -> list[Array]:
    if not array.ndim:
        raise Refusal("needs rank 1 or more for 'value', but got a scalar")
    return [array[index, ...] for index in range(len(array))] if array.dtype.hasobject else list(array)


def _filler(items: TensorList, shape: Array, dtype: DType) -> Any:
    """What a gap reads as."""
    if dtype is dtypes.variant:
        return TensorList(0)
    dims = wanted_dims(Static.of(shape))
    if not is_known(dims):
        dims = next((item.shape for item in items.some() if are_compatible(dims, item.shape)), None)
    if not is_known(dims):
        raise nothing_written()
    check_size(dims, dtype)
    return np.full(dims, zero_of(dtype._numpy))


def _check_item(found: tuple[int, ...], shape: Array) -> None:
    if shape.ndim and list(found) != shape.tolist() and not are_compatible(found, wanted_dims(Static.of(shape))):
        raise Refusal(f"found an item of shape {show(found)}, but expected {show(wanted_dims(Static.of(shape)))}")


def get_item(xp: Any, items: TensorList, index: Array, shape: Array, element_dtype: DType) -> Any:
    item = items.get(position(index, items.length))
    if item is None:
        return _filler(items, shape, element_dtype)
    _check_item(item.shape, shape)
    return item


def _all_at(items: TensorList, places: Sequence[int], shape: Array, dtype: DType) -> list[Array]:
    check_items(len(places))
    found = list(map(items.get, places))
    if any(item is None for item in found):
        filler = _filler(items, shape, dtype)
        return [filler if item is None else item for item in found]
    return found


def _stack_at(xp: Any, items: TensorList, places: Sequence[int], shape: Array, dtype: DType) -> Any:
    rows = _all_at(items, places, shape, dtype)
    if not rows:
        return _filler(items, shape, dtype)[None][:0]
    if len(found := dict.fromkeys(row.shape for row in rows)) > 1:
        raise Refusal(f"cannot stack items of inconsistent shapes: {' and '.join(map(show, list(found)[:2]))}")
    _check_item(rows[0].shape, shape)
    check_size((len(rows), *rows[0].shape), dtype)
    return xp.stack(rows) if dtype is dtypes.string else xp.array(rows, dtype._numpy)


def stack(xp: Any, items: TensorList, shape: Array, element_dtype: DType) -> Any:
    if isinstance(items, StackedList) and items.length:
        _check_item(items.rows.shape[1:], shape)
        return items.rows
    return _stack_at(xp, items, range(items.length), shape, element_dtype)


def gather(xp: Any, items: TensorList, indices: Array, shape: Array, element_dtype: DType) -> Any:
    if indices.ndim != 1:
        raise Refusal(f"needs a vector for 'indices', but got shape {show(indices.shape)}")
    return _stack_at(xp, items, [position(index, items.length) for index in indices], shape, element_dtype)


def concat(xp: Any, items: TensorList, shape: Array, leading: Array, element_dtype: DType) -> list[Array]:
    parts = _all_at(items, range(items.length), shape, element_dtype)
    if any(not part.ndim or part.shape[1:] != parts[0].shape[1:] for part in parts):
        raise Refusal("needs items of rank 1 or more, whose shapes differ only in the first size")
    lengths = np.array([len(part) for part in parts], np.int64)
    return [xp.concatenate(parts or [_filler(items, np.append([0], np.ravel(shape)[1:]), element_dtype)]), lengths]


def split(xp: Any, rows: Array, shape: Array, lengths: Array, element_dtype: DType) -> TensorList:
    if lengths.ndim != 1 or (lengths < 0).any() or (lengths.sum(),) != rows.shape[:1]:
        raise Refusal(f"cannot split a tensor of shape {show(rows.shape)} into the lengths {lengths}")
    return TensorList.of(xp.split(rows, np.cumsum(lengths))[:-1])
