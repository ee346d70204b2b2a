"""A program: stages of kernels, and a place in memory for each value. Each device has a subclass."""

from __future__ import annotations

import bisect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import ClassVar, TypeAlias

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.epilogues import Epilogue
from rtensor._engine.compiler.fuse import Group, Readers
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.repeats import Copy, Pattern
from rtensor._engine.compiler.schedule import Loop, Member
from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Static
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.turns import Turns
from rtensor._engine.passes.views import View, Views

#: For each value, the word of the frame that holds an address, and the bytes from there.
Places: TypeAlias = dict[Value, tuple[int, int]]


def temporary(dtype: DType, *dims: int) -> View:
    return View.of(Value(dtype, Static(dims)))


def branch_number(kernel: Kernel, selector: View) -> Register:
    """The branch that an integer chooses, or a boolean: true is the first."""
    choice = kernel.input(selector).load()
    return scalars.cast(~choice if choice.dtype.is_bool else choice, dtypes.int64)


class Program(ABC):
    #: On a GPU any two steps of a nest may run at once. On the CPU those in one row of the first axis go in order.
    is_gpu: ClassVar[bool]
    #: Of each array in the scratch memory, in bytes.
    alignment: ClassVar[int]
    #: The threads of the processor that share a stage's tasks.
    threads = 1

    def __init__(self) -> None:
        #: The nodes that the next stages work for.
        self.nodes: Sequence[Node] = ()
        #: What follows the product that is added next. A kernel may take it.
        self.epilogue: Epilogue | None = None
        self._count = 0  # of the stages so far
        self._lives: dict[Value, list[int]] = {}  # the first and the last stage that use each value
        self._homes: dict[Value, Value] = {}

    # What each device does in its own way

    @staticmethod
    @abstractmethod
    def check_member(member: Member) -> None:
        """Raise `NotCompilable` unless a loop should do this work."""

    @abstractmethod
    def lanes(self, dtype: DType) -> int:
        """The elements in a vector."""

    @abstractmethod
    def nest(self, views: Sequence[View], work: int, lanes: int = 0) -> Nest:
        """A new kernel's loops over views of one shape, with `work` loads, stores and operations for each element."""

    @abstractmethod
    def add_stage(self, kernels: Sequence[Kernel], tasks: int = 1) -> None:
        """Each task runs the kernels in turn. This begins with `_enter`."""

    @abstractmethod
    def add_loops(self, loops: list[Loop], readers: Readers) -> None:
        """Add loops over the same rows, each of which reads only its own rows of those before."""

    @abstractmethod
    def multiply(self, result: View, left: View, right: View, batch_axes: int = 0) -> None:
        """The axes are (batch, rows, column), (batch, rows, depth) and (batch, depth, column).

        All but the column may be many. The columns of the result lie side by side.
        """

    @abstractmethod
    def branches(self, selector: View, bodies: Sequence[PlanGraph]) -> Iterator[PlanGraph]:
        """Give each body when it is time to add its stages. A number out of range chooses the last."""

    @abstractmethod
    def _loop(self, go: View, turns: Turns) -> AbstractContextManager[Callable[[View], None]]: ...

    def epilogue_for(self, result: View) -> Epilogue | None:
        return self.epilogue if self.epilogue and self.epilogue.fits(result) else None

    def scatter_nest(self, views: Sequence[View], lanes: int = 0) -> Nest:
        """A nest in which steps may change the same element of the first view. On the CPU those go in order."""
        return self.nest(views, work=8, lanes=lanes)

    def add_small_loop(self, body: Group, state: Sequence[Value], results: Sequence[View]) -> bool:
        """Inside `loop`: add all turns in one piece, if this device has a quicker way for them."""
        return False

    def by_rows(self, rows_per_task: int, tasks: int) -> AbstractContextManager[None]:
        """The nests and loops inside have these tasks, and become one stage. Stages of one task go before that."""
        raise NotImplementedError

    def add_convolution(self, result: View, image: View, filters: View, before: Sequence[int]) -> bool:
        """Add one of stride 1 in NHWC, with this padding before each axis, if there is a way quicker than a product."""
        return False

    def add_filter_gradient(self, result: View, image: View, upstream: View, before: Sequence[int]) -> bool:
        """The same for the gradient of its filters."""
        return False

    def add_sparse_product(self, result: View, places: View, values: View, dense: View, is_flipped: bool) -> bool:
        """Add the product of a sparse matrix, or its transpose, with a dense one, if this device has its own way."""
        return False

    def add_like_earlier(self, pattern: Callable[[], Pattern | Copy], add_stages: Callable[[], None]) -> None:
        """Call `add_stages`, unless this device has a quicker way for stages of a pattern that it has seen."""
        add_stages()

    def add_call(self, node: Node, views: Views, reason: str) -> None:
        """Add a stage that runs the node's NumPy kernel. A GPU's programs are given no such node."""
        raise NotImplementedError

    # Memory

    @contextmanager
    def loop(self, go: View, turns: Turns) -> Iterator[Callable[[View], None]]:
        """The stages that are added inside run if `go` holds. The function that it yields ends a turn with the next."""
        with self._loop(go, turns) as repeat_if:
            start = self._count
            yield repeat_if
        for life in self._lives.values():
            if life[0] < start <= life[1]:  # a value from before the loop must last through all its turns
                life[1] = self._count - 1

    def _enter(self, views: Iterable[object]) -> None:
        """Count a stage, which uses the views among these."""
        self._count += 1
        self.hold(view.source for view in views if isinstance(view, View))

    def hold(self, values: Iterable[Value]) -> None:
        """Keep the memory of these values up to the last stage so far, even if none has used them."""
        for value in values:
            self._lives.setdefault(self.home(value), [self._count - 1] * 2)[1] = self._count - 1

    def share(self, new: Value, old: Value) -> None:
        """Give `new`, which no stage has used yet, the memory of `old`."""
        self._homes[new] = self.home(old)

    def home(self, value: Value) -> Value:
        """The first of the values that share this one's memory."""
        return self._homes.get(value, value)

    def constants(self) -> list[Value]:
        return [value for value in self._lives if value.is_constant]

    def _place_rest(self, places: Places, slot: int, start: int) -> int:
        """Put the values that have no place yet in the memory at `slot`, from `start` on. The result is their end."""
        lives = {value: life for value, life in self._lives.items() if value not in places}
        offsets, size = _share_memory(lives, self._room_for)
        places |= {value: (slot, start + offset) for value, offset in offsets.items()}
        return start + size

    def _room_for(self, value: Value) -> int:
        return self._aligned(View.of(value).size * value.dtype.size)

    def _aligned(self, size: int) -> int:
        return size + -size % self.alignment

    def place_of(self, view: View, places: Places) -> tuple[int, int]:
        slot, offset = places[self.home(view.source)]
        return slot, offset + view.offset * view.dtype.size


def _share_memory(lives: dict[Value, list[int]], room_for: Callable[[Value], int]) -> tuple[dict[Value, int], int]:
    """An offset for each value, such that those alive together do not overlap; and the bytes that this takes."""
    events = sorted(
        ((stage, is_end, value) for value, life in lives.items() for is_end, stage in enumerate(life)),
        key=lambda event: event[:2],
    )
    offsets: dict[Value, int] = {}
    gaps: list[tuple[int, float]] = [(0, math.inf)]  # from and to, in order
    most = 0
    for _, is_end, value in events:
        size = room_for(value)
        if not is_end:
            at = next(at for at, (start, stop) in enumerate(gaps) if stop - start >= size)
            start, stop = gaps[at]
            offsets[value], most = start, max(most, start + size)
            gaps[at : at + 1] = [(start + size, stop)] * (start + size < stop)
            continue
        start, stop = offsets[value], offsets[value] + size
        at = bisect.bisect(gaps, (start, stop))
        if gaps[at][0] == stop:
            stop = gaps.pop(at)[1]
        if at and gaps[at - 1][1] == start:
            at -= 1
            start = gaps.pop(at)[0]
        gaps.insert(at, (start, stop))
    return offsets, most
