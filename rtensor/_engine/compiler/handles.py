"""A list of any length in compiled code: a handle to memory that Python provides for one run of a loop.

A handle is three integers: the address of a header, the length and the version. As in a `TensorList`, versions share
their items, each of which is stamped with the version that wrote it. So a handle is a value like any other, and code
that uses one holds no length. The code declines what it cannot do in place: a write to an old version, or beyond the
capacity. These ops have no work to do on NumPy, where the loop runs on the lists themselves.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from rtensor._engine.core.dims import is_known
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.lists import ListStatic, StackedList, TensorList
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Array

#: The words of a handle.
HEADER, LENGTH, VERSION = range(3)
HANDLE_DIMS = (3,)
#: The words of a header: the address of the items, how many fit, the newest version, and a length that did not fit.
#: The stamps follow, of which 0 marks a gap.
ITEMS, CAPACITY, NEWEST, WANTED, STAMPS = range(5)
_CACHE_LINE = 64


def memories_for(lists: Sequence[tuple[TensorList, ListStatic, int]]) -> list[ListMemory]:
    """Each list in an array with room for at least so many items.

    The arrays are cut from one block. The allocator keeps such a block for the next run, where it would hand many small
    ones back to the system, and so pay for each page again.
    """
    forms = [_form_of_copy(*entry) for entry in lists]
    sizes = [math.prod(dims) * dtype.itemsize for dims, dtype in forms]
    block = np.empty(sum(sizes) + _CACHE_LINE * len(sizes), np.uint8)
    memories, start, address = [], 0, block.ctypes.data
    for (items, _, room), (dims, dtype), size in zip(lists, forms, sizes, strict=True):
        start += -(address + start) % _CACHE_LINE
        rows = None if _serves_as_it_is(items, room) else np.ndarray(dims, dtype, block, start)
        memories.append(ListMemory(items, rows))
        start += size
    return memories


def _serves_as_it_is(items: TensorList, room: int) -> bool:
    """Such a list has no gap and no room to spare, so that the code writes nothing to it."""
    return isinstance(items, StackedList) and room <= items.length


def _form_of_copy(items: TensorList, known: ListStatic, room: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    capacity = max(room, items.length)
    if not (known.item and known.dtype) or _serves_as_it_is(items, room):
        return (capacity, 0), np.dtype(bool)
    assert is_known(known.item.dims)
    return (capacity, *known.item.dims), known.dtype._numpy


class ListMemory:
    """A list's items in `rows`, or else in its own array; and the handle of the list as it is given."""

    def __init__(self, items: TensorList, rows: Array | None) -> None:
        self._given, self._rows = items, np.ascontiguousarray(cast(StackedList, items).rows) if rows is None else rows
        self._header = np.zeros(STAMPS + len(self._rows), np.int64)
        stamps = self._header[STAMPS:]
        if rows is None:
            stamps[:] = 1
        else:
            for index, item in items.written().items():
                rows[index], stamps[index] = item, 1
        self._header[:WANTED] = self._rows.ctypes.data, len(self._rows), 1
        self.handle = np.array([self._header.ctypes.data, items.length, 1], np.int64)

    @property
    def wanted(self) -> int:
        """The length for which the code found no room, or 0."""
        return int(self._header[WANTED])

    def list_for(self, handle: Array) -> TensorList:
        _, length, version = handle.tolist()
        if (length, version) == (self._given.length, 1):
            return self._given
        stamps = self._header[STAMPS : STAMPS + length]
        written = np.flatnonzero((stamps > 0) & (stamps <= version))
        if len(written) == length:
            return StackedList(self._rows[:length])
        return TensorList(0).with_items(((index, self._rows[index]) for index in written.tolist()), length)


def _decline(*arguments: Any, **settings: Any) -> NoReturn:
    raise Refusal("can run only as compiled code")


def _handle_dims(*inputs: Any) -> tuple[int]:
    return HANDLE_DIMS


RESIZE = OpDef("HandleResize", ("handle", "length"), _handle_dims, _decline)
STORE = OpDef("HandleStore", ("handle", "index", "item"), _handle_dims, _decline)
#: The address of an item, or 0 for a gap if it `allows_gaps`. It runs even if nothing reads that, to check the index.
LOCATE = OpDef(
    "HandleLocate", ("handle", "index"), lambda *inputs, **settings: (), _decline, has_effects=True, is_repeatable=True
)
#: The item at an address, or zeros.
LOAD = OpDef("HandleLoad", ("address",), lambda address, dims: dims, _decline)
