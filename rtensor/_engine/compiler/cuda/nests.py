"""Nests in which a task is a block of threads, and neighbouring threads take neighbouring elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rtensor._engine.compiler.ir import Index, Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.core import dtypes
from rtensor._engine.passes.views import View

THREADS = 256
#: Up to this many loads and stores, one block is done before a launch of many would have started. Such
#: stages in a row share a launch.
LITTLE_WORK = 32 * THREADS
#: Blocks that keep any GPU busy. It does not depend on the one at hand, so sums have the same bits on all.
ENOUGH_BLOCKS = 1024
#: The loads that each thread must have under way for the memory to run at full speed.
_LOADS_IN_FLIGHT = 4


def thread_of(kernel: Kernel) -> Register:
    """The number of the thread in its block. A kernel that never asks for it runs on one thread."""
    return Register(kernel, "%thread", dtypes.int64)


def call(kernel: Kernel, function: str, *operands: Register | Pointer) -> None:
    """Call a function of CUDA's, or of the headers here, for its effect."""
    texts = (f"ptr {x.name}" if isinstance(x, Pointer) else str(x) for x in operands)
    kernel.write(f'call void @"{function}"({", ".join(texts)})')


def least(x: Register, y: Index) -> Register:
    return (x < y).select(x, y)


def coordinates(kernel: Kernel, position: Register, sizes: Sequence[int]) -> list[Register]:
    """Of the element at `position` in an array of these sizes. A GPU has no instruction for dividing integers."""
    found = []
    for size in reversed(sizes[1:]):
        if math.prod(sizes) < 2**31:
            shift = 31 + (size - 1).bit_length()
            above = position * kernel.number(-(-(1 << shift) // size)) >> kernel.number(shift)
        else:
            above = position.quotient(kernel.number(size))
        found.append(position - above * kernel.number(size))
        position = above
    return [position, *reversed(found)][: len(sizes)]


def span_for(count: int, work: int) -> int:
    """How many of `count` elements a block takes, if each is so much work."""
    return (
        count
        if count * work <= LITTLE_WORK
        else THREADS * min(count // (THREADS * ENOUGH_BLOCKS) + 1, _LOADS_IN_FLIGHT)
    )


def steps_at_once(steps: float, loads: int) -> int:
    """For a thread that has so many steps to take, each with so many loads."""
    return max(_LOADS_IN_FLIGHT // max(loads, 1), 1) if steps >= _LOADS_IN_FLIGHT else 1


class BlockNest(Nest):
    """Its threads can take several steps at once. A step must then change memory only by `store`, at its end."""

    _held: list[tuple[Pointer, Register]] | None = None

    def store(self, view: View, item: Register, shift: Index = 0) -> None:
        if self._held is None:
            super().store(view, item, shift)
        else:
            self._held.append((self.pointer(view) + shift, item))

    def accumulate(self, view: View, item: Register, shift: Index = 0) -> None:
        call(self.kernel, "atomic_add", self.pointer(view) + shift, item)

    def _stride(
        self, start: Register, stop: Register, gap: Index, at_once: int, step: Callable[[Register, Register], object]
    ) -> None:
        """Call `step(position, counts)`. One past the end does not count, and repeats the first, so that it can load.

        Stores wait for all the steps, since no load would be moved ahead of one.
        """
        kernel = self.kernel
        with kernel.count(start, stop, gap * at_once) as first:
            if at_once == 1:
                step(first, kernel.constant(True, dtypes.bool))
                return
            stores = []
            for position in (first + gap * number for number in range(at_once)):
                self._held, counts = [], position < stop
                step(counts.select(position, first), counts)
                stores += [(counts, pointer, item) for pointer, item in self._held]
            self._held = None
            for counts, pointer, item in stores:
                with kernel.when(counts):
                    pointer.store(item)


class ThreadNest(BlockNest):
    """Each block takes `span` elements in a row."""

    def __init__(self, views: Sequence[View], span: int, at_once: int = 1) -> None:
        super().__init__(views)
        self._count, self._span, self._at_once = views[0].size, span, at_once
        self.tasks = math.ceil(self._count / span)

    def walk(self, body: Callable[[], object]) -> None:
        if not self._axes:
            body()
            return
        kernel, span = self.kernel, self.kernel.number(self._span)
        first = kernel.task * span

        def step(position: Register, counts: Register) -> None:
            self._counters = coordinates(kernel, position, self._sizes)
            body()

        stop = least(first + span, kernel.number(self._count))
        self._stride(first + thread_of(kernel), stop, THREADS, self._at_once, step)
