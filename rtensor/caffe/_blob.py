"""`Blob`: an array of values, and one of gradients."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import as_ints, cast_array
from rtensor.caffe._errors import CaffeError, require, show
from rtensor.caffe._memory import Layout, Memory, stored_order

_MOST_AXES, _MOST_ELEMENTS = 32, 2**31 - 1


def checked_shape(sizes: tuple[int, ...]) -> tuple[int, ...]:
    require(len(sizes) <= _MOST_AXES, f"A blob has at most {_MOST_AXES} axes, not {len(sizes)}.")
    if min(sizes, default=0) < 0 or math.prod(sizes) > _MOST_ELEMENTS:
        raise CaffeError(f"A blob cannot have the shape {sizes}: it holds from 0 to {_MOST_ELEMENTS} elements.")
    return sizes


class Blob:
    """`Blob(10, 20, 1, 1)` or `Blob(shape)`, filled with zeros.

    `data` and `diff` are live views: what is written to them counts, and the next pass overwrites them.
    """

    def __init__(self, *shape: Any) -> None:
        self._layout = Layout((), ())
        self._data, self._diff = Memory(1), Memory(1)
        self.reshape(*shape)

    def __repr__(self) -> str:
        return f"<caffe.Blob of shape {show(self.shape)}>"

    def reshape(self, *shape: Any) -> None:
        """Change the shape. With more elements than before, the blob is cleared."""
        sizes = checked_shape(tuple(size for part in shape for size in as_ints(part)))
        order = self._layout.order if len(sizes) == len(self.shape) else stored_order(len(sizes))
        self._layout = Layout(sizes, order)
        self._data.resize(self.count)
        self._diff.resize(self.count)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def count(self) -> int:
        return self._layout.count

    @property
    def data(self) -> Array:
        if self._data.count != self.count:  # the top of a split whose bottom was reshaped, until the net follows
            return np.zeros(self.shape, np.float32)
        return self._data.lend().reshape(self.shape)

    @data.setter
    def data(self, values: Any) -> None:
        self.data[...] = cast_array(values, float32)

    @property
    def diff(self) -> Array:
        return self._diff.lend().reshape(self.shape)

    @diff.setter
    def diff(self, values: Any) -> None:
        self.diff[...] = cast_array(values, float32)

    def _four_sizes(self) -> tuple[int, ...]:
        require(len(self.shape) <= 4, f"A blob of shape {show(self.shape)} has more than four axes. Use its `shape`.")
        return (*self.shape, 1, 1, 1, 1)[:4]

    @property
    def num(self) -> int:
        return self._four_sizes()[0]

    @property
    def channels(self) -> int:
        return self._four_sizes()[1]

    @property
    def height(self) -> int:
        return self._four_sizes()[2]

    @property
    def width(self) -> int:
        return self._four_sizes()[3]

    def offset(self, n: int, c: int = 0, h: int = 0, w: int = 0) -> int:
        """The position of an element in `data.flat`. An index may be one past the last, to mark an end."""
        position = 0
        for index, size in zip((n, c, h, w), self._four_sizes(), strict=True):
            require(0 <= index <= size, f"The index {(n, c, h, w)} is outside a blob of shape {show(self.shape)}.")
            position = position * size + index
        return position

    def _peek(self) -> Array:
        """`data` for reading at once, at no cost to later passes."""
        return self._data.peek().reshape(self.shape)

    def _take(self, values: Array) -> None:
        """Take over an array that nobody will change, and its shape."""
        if values.shape != self.shape:
            self.reshape(values.shape)
        self._data.write(cast_array(values, float32))


class BlobVec(list[Blob]):
    """The parameters of a layer."""

    def add_blob(self, *shape: Any) -> None:
        self.append(Blob(*shape))
