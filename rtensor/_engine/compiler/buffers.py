"""A list of known length and item shape as one flat array: the items, then a flag for each that has been written.

Compiled code writes an item in place. The NumPy kernels here serve when that code declines, to find the error.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.lists import TensorList
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.ops.list_kernels import nothing_written, position, written_twice


class Layout(NamedTuple):
    dtype: DType
    rows: int
    item_dims: tuple[int, ...]
    #: If the items are lists, each is a buffer too.
    inner: Layout | None = None
    #: Whether `rows` is only a bound on the length, which is then the number of items written.
    is_bound: bool = False

    @property
    def item_size(self) -> int:
        return math.prod(self.item_dims)

    @property
    def flags(self) -> int:
        """Where the flags start."""
        return self.rows * self.item_size

    @property
    def dims(self) -> tuple[int]:
        return (self.flags + self.rows,)

    def parts(self, buffer: Array) -> tuple[Array, Array]:
        return buffer[: self.flags].reshape(self.rows, *self.item_dims), buffer[self.flags :]


class _Patched:
    """A buffer with some items replaced, so that NumPy need not copy it at each write either."""

    def __init__(self, base: Array, patches: TensorList, layout: Layout) -> None:
        self.base, self.patches, self._layout = base, patches, layout
        self.shape = base.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        buffer = np.array(self.base)
        items, flags = self._layout.parts(buffer)
        for index, item in self.patches.written().items():
            items[index], flags[index] = item, 1
        return buffer

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __add__(self, other: Any) -> Any:
        return np.asarray(self) + np.asarray(other)


def _look_up(buffer: Any, index: Array, layout: Layout) -> tuple[_Patched, Any, bool]:
    """The buffer, the item, and whether that has been written."""
    patched = buffer if isinstance(buffer, _Patched) else _Patched(buffer, TensorList(layout.rows), layout)
    place, (items, flags) = position(index, layout.rows), layout.parts(patched.base)
    item = patched.patches.get(place)
    return (patched, items[place], bool(flags[place])) if item is None else (patched, item, True)


def _read(xp: Any, buffer: Any, index: Array, layout: Layout, needs_item: bool) -> Any:
    _, item, is_written = _look_up(buffer, index, layout)
    if needs_item and not is_written and not buffer[layout.flags :].any():
        raise nothing_written()
    return item


def _write(xp: Any, buffer: Any, index: Array, item: Any, layout: Layout, adds: bool) -> _Patched:
    patched, old, is_written = _look_up(buffer, index, layout)
    if is_written and not adds:
        raise written_twice(int(index))
    patches = patched.patches.with_items([(int(index), old + item if adds else item)], layout.rows)
    return _Patched(patched.base, patches, layout)


def _to_buffer(xp: Any, items: TensorList, layout: Layout) -> Array:
    buffer = np.zeros(layout.dims, layout.dtype._numpy)
    rows, flags = layout.parts(buffer)
    if written := items.written():
        parts = [_to_buffer(xp, item, layout.inner) if layout.inner else item for item in written.values()]
        rows[list(written)], flags[list(written)] = parts, 1
    return buffer


def _to_list(xp: Any, buffer: Array, layout: Layout) -> TensorList:
    rows, flags = layout.parts(np.asarray(buffer))
    written = np.flatnonzero(flags).tolist()
    items = ((index, _to_list(xp, rows[index], layout.inner) if layout.inner else rows[index]) for index in written)
    return TensorList(0).with_items(items, len(written) if layout.is_bound else layout.rows)


def _buffer_shape(*inputs: Any, layout: Layout, **settings: Any) -> tuple[int]:
    return layout.dims


#: A buffer of which only the flags are cleared, for a list whose gaps are never read. As a constant, or merged
#: with another, it would have to be copied.
ROOM = OpDef(
    "ListRoom", (), _buffer_shape, lambda xp, layout: xp.zeros(layout.dims, layout.dtype._numpy), has_effects=True,
    is_repeatable=True,
)  # fmt: skip
#: If it `adds`, the item is added to the one that is there. Otherwise it is an error if there is one.
WRITE = OpDef("ListWrite", ("buffer", "index", "item"), _buffer_shape, _write)
#: If it `needs_item`, a gap takes its shape from another item, so it is an error if there is none.
READ = OpDef("ListRead", ("buffer", "index"), lambda *inputs, layout, needs_item: layout.item_dims, _read)
#: A read for the sake of that error.
TRIAL_READ = dataclasses.replace(READ, has_effects=True, is_repeatable=True)
TO_BUFFER = OpDef("ListToBuffer", ("list",), _buffer_shape, _to_buffer, self_checking=True)
TO_LIST = OpDef("BufferToList", ("buffer",), lambda buffer, layout: (), _to_list, self_checking=True)
