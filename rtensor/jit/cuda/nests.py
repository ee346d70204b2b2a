"""Nests in which a task is a block of threads, and neighbouring threads take neighbouring elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rtensor.core import dtypes
from rtensor.jit.ir import Index, Pointer, Register
from rtensor.jit.kernel import Kernel
from rtensor.jit.nests import Nest
from rtensor.passes.views import View

THREADS = 256
#: Up to this many loads, stores and operations, one block is done before a launch of many would have started. Such
#: stages in a row share a launch.
LITTLE_WORK = 64 * THREADS
#: Blocks that keep any GPU busy. It does not depend on the one at hand, so sums have the same bits on all.
ENOUGH_BLOCKS = 1024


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
    return count if count * work <= LITTLE_WORK else THREADS * min(count // (THREADS * ENOUGH_BLOCKS) + 1, 4)


class ThreadNest(Nest):
    """Each block takes `span` elements in a row."""

    def __init__(self, views: Sequence[View], span: int) -> None:
        super().__init__(views)
        self._count, self._span = views[0].size, span
        self.tasks = math.ceil(self._count / span)

    def walk(self, body: Callable[[], object]) -> None:
        if not self._axes:
            body()
            return
        kernel, span = self.kernel, self.kernel.number(self._span)
        first = kernel.task * span
        with kernel.count(first + thread_of(kernel), least(first + span, kernel.number(self._count)), THREADS) as at:
            self._counters = coordinates(kernel, at, self._sizes)
            body()
