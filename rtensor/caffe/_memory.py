"""The numbers behind a blob's `data` or `diff`.

The engine and the user want different things of them. The engine wants its own order of axes, arrays that never
change, and no work for a value that nobody reads. The user wants one writable array in Caffe's order that follows
every pass. So the user's array is made on request, and is kept in step only while a view of it is alive.
"""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.backend.cuda import DeviceArray
from rtensor._engine.core.static import Array
from rtensor.caffe import _devices


def stored_order(rank: int) -> tuple[int, ...]:
    """The engine's order for the axes of a blob: with four, the channels go last, where convolutions want them."""
    return (0, 2, 3, 1) if rank == 4 else tuple(range(rank))


@functools.cache
def inverse(order: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(order.index, range(len(order))))


class Layout(NamedTuple):
    """A shape as Caffe has it, and the order in which the engine stores its axes."""

    shape: tuple[int, ...]
    order: tuple[int, ...]

    @property
    def count(self) -> int:  # type: ignore[override]
        return math.prod(self.shape)

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.order)

    def to_stored(self, array: Array) -> Array:
        return array.reshape(self.shape).transpose(self.order)

    def to_caffe(self, stored: Array) -> Array:
        return stored.transpose(inverse(self.order))


class Memory:
    """A number of floats. Their order is Caffe's; their shape and strides are whatever came last."""

    def __init__(self, count: int) -> None:
        self.count = count
        #: An array that nobody changes, or a function that computes it, or `None` for zeros.
        self._value: Array | Callable[[], Array] | None = None
        #: The user's array. While there is one, it holds the truth.
        self._buffer: Array | None = None
        self._loan: Callable[[], Array | None] = lambda: None
        self._was_asked_for = False
        #: The same value on a GPU, as the engine stores it.
        self._on_gpu: tuple[Layout, DeviceArray] | None = None

    @property
    def is_watched(self) -> bool:
        """Whether the next value is likely to be read, and so is better computed with its pass than afterwards."""
        return self._was_asked_for or self._loan() is not None

    def expect(self) -> None:
        """Announce that the next value will be read."""
        self._was_asked_for = True

    def lend(self) -> Array:
        """A flat array that shows every later value, and whose changes count."""
        self.expect()
        loan = self._loan()
        if loan is None:
            if self._buffer is None:
                self._buffer, self._value = np.array(self.peek(), order="C").reshape(-1), None
                self._on_gpu = None
            # NumPy makes this array, and not the buffer, the base of all its views. So it lives as long as any.
            loan = np.frombuffer(self._buffer.data, np.float32)
            self._loan = weakref.ref(loan)
        return loan

    def peek(self) -> Array:
        """The value, to be read at once."""
        if self._buffer is not None:
            return self._buffer
        if callable(self._value):
            self._value = self._value()
        return np.zeros(self.count, np.float32) if self._value is None else self._value

    def read(self, layout: Layout) -> Array:
        """The value as the engine stores it, in an array that will not change."""
        stored = layout.to_stored(self.peek())
        if self._loan() is not None:
            return np.array(stored, order="C")
        stored = np.asarray(stored, order="C")
        self._buffer, self._value = None, layout.to_caffe(stored)
        return stored

    def feed(self, layout: Layout) -> Any:
        """The same for a run, on its device."""
        if self._on_gpu and self._on_gpu[0] == layout and _devices.is_on_device(self._on_gpu[1]):
            return self._on_gpu[1]
        stored = _devices.on_device(self.read(layout))
        if type(stored) is DeviceArray and self._buffer is None:
            self._on_gpu = layout, stored
        return stored

    def take(self, layout: Layout, stored: Any) -> None:
        """Take over the result of a run. One on a GPU is fetched only if it is read."""
        if type(stored) is DeviceArray and self._loan() is None:
            self.promise(lambda: layout.to_caffe(np.asarray(stored)))
            self._on_gpu, self._was_asked_for = (layout, stored), False
        else:
            self.write(layout.to_caffe(np.asarray(stored)))

    def write(self, value: Array | None) -> None:
        """Take over an array that nobody will change, or `None` for zeros."""
        self._on_gpu, self._was_asked_for = None, False
        if (loan := self._loan()) is None:
            self._buffer, self._value = None, value
        elif value is None:
            loan.fill(0)
        else:
            loan.reshape(value.shape)[...] = value

    def add(self, layout: Layout, stored: Any) -> None:
        is_zero = self._buffer is None and self._value is None
        self.take(layout, stored if is_zero else _devices.added(self.feed(layout), stored))

    def promise(self, compute: Callable[[], Array]) -> None:
        """Put off the value of a memory that is not watched."""
        self._buffer, self._value, self._on_gpu = None, compute, None

    def resize(self, count: int) -> None:
        """As in Caffe, shrinking keeps the first numbers, and growing clears them all."""
        if count != self.count:
            is_kept = count < self.count and (self._on_gpu or not callable(self._value))
            self._value = self.peek().flat[:count] if is_kept else None
            self.count, self._buffer, self._on_gpu, self._loan = count, None, None, lambda: None
