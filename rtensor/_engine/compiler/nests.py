"""Nested loops over views of one shape. Each device has its own way to share them among threads."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from rtensor._engine.compiler.ir import Index, Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.passes.views import View


def merged_axes(views: Sequence[View]) -> dict[int, int]:
    """Axes along which all views move alike become one. This gives the innermost of each such row, and its size."""
    dims, merged = views[0].dims, dict[int, int]()
    last = None
    for axis in (axis for axis, size in enumerate(dims) if size != 1):
        joins = last is not None and all(x.strides[last] == x.strides[axis] * dims[axis] for x in views)
        merged[axis], last = dims[axis] * (merged.popitem()[1] if joins else 1), axis
    return merged


class Nest(ABC):
    """The fewest loops that cover the views."""

    #: The pieces that the work is cut into.
    tasks: int
    #: The elements that a step of the innermost loop takes.
    lanes = 1

    def __init__(self, views: Sequence[View]) -> None:
        self.kernel, merged = Kernel(), merged_axes(views)
        self._axes, self._sizes = list(merged), list(merged.values())
        self._cursors: dict[View, tuple[Pointer, list[Index]]] = {}
        self._counters: list[Register] = []

    @abstractmethod
    def walk(self, body: Callable[[], None]) -> None:
        """Write the loops, with `body` inside."""

    def open(self, view: View, pointer: Pointer) -> None:
        """Make the view ready for `load` and `store`."""
        strides: list[Index] = [view.strides[axis] for axis in self._axes]
        for axis, stride in enumerate(strides):
            if stride != 0 and (stride != 1 or axis < len(strides) - 1):
                strides[axis] = self.kernel.number(int(view.strides[self._axes[axis]]))
        self._cursors[view] = pointer, strides

    def pointer(self, view: View) -> Pointer:
        """The view's element under the counters of the loops that are open."""
        if view not in self._cursors:
            self.open(view, self.kernel.input(view))
        pointer, strides = self._cursors[view]
        for counter, stride in zip(self._counters, strides, strict=False):
            if isinstance(stride, Register) or stride:
                pointer += counter * stride
        return pointer

    @property
    def position(self) -> Register:
        """In a nest of one loop, the number of the element in the first lane."""
        return self._counters[0] if self._counters else self.kernel.index(0)

    def load(self, view: View, shift: Index = 0) -> Register:
        return self.pointer(view)[shift]

    def gather(self, view: View, shifts: Sequence[Register]) -> Register:
        """Like `load`, with a shift for each lane."""
        return self.load(view, *shifts)

    def store(self, view: View, item: Register, shift: Index = 0) -> None:
        self.pointer(view)[shift] = item

    def accumulate(self, view: View, item: Register, shift: Index = 0) -> None:
        """Add to an element that other steps may add to as well."""
        self.store(view, self.load(view, shift) + item, shift)
