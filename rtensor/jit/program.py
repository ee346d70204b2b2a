"""A program for the driver: kernels, their arguments, and a place in memory for each value.

A kernel's text holds no size that a batch decides, no constant of the graph and no name. Those are its arguments, so
one kernel serves many layers, batch sizes and models.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dtypes import DType
from rtensor.core.static import Array, Static
from rtensor.jit import driver, machine
from rtensor.jit.ir import Function, Pointer, Register, fold
from rtensor.passes.graph import Node, Value
from rtensor.passes.parts import Part
from rtensor.passes.views import View

CACHE_LINE = 64


class Kernel(Function):
    """A function that does one task of a stage."""

    def __init__(self) -> None:
        super().__init__("void", "ptr %arguments, ptr %frame, i64 %task")
        self.task = Register(self, "%task", dtypes.int64)
        self.arguments: list[int | View | Label] = []
        self.calls_library = False
        self._words = 0

    def _next_word(self) -> Register:
        self._words += 1
        return Pointer(self, "%arguments", dtypes.int64, is_fixed=True)[self._words - 1]

    def number(self, value: int | Label) -> Register:
        self.arguments.append(value)
        return self._next_word()

    def input(self, view: View) -> Pointer:
        """The first element of an array that this kernel does not change."""
        return self._pointer(view, is_fixed=True)

    def output(self, view: View) -> Pointer:
        return self._pointer(view, is_fixed=False)

    def table(self, numbers: Any) -> Pointer:
        return self.input(View.of(Value.constant(np.asarray(numbers, np.int64))))

    def _pointer(self, view: View, is_fixed: bool) -> Pointer:
        self.arguments.append(view)
        slot, offset = self._next_word(), self._next_word()
        return Pointer.at(Pointer(self, "%frame", dtypes.int64, is_fixed=True)[slot] + offset, view.dtype, is_fixed)

    def go_to(self, place: Register | int) -> None:
        """Have the driver go on from `place` after this stage."""
        Pointer(self, "%frame", dtypes.int64)[driver.NEXT] = place

    def next_place(self) -> Register:
        return Pointer(self, "%frame", dtypes.int64)[driver.NEXT]

    def require(self, condition: Register) -> None:
        """Leave the whole group to NumPy unless this holds in every lane: it knows the result, or the error."""
        with self.when(~fold(lambda a, b: a & b, condition)):
            self.go_to(driver.DECLINED)


@dataclass(eq=False)
class Label:
    """A stage that a kernel can go to."""

    stage: int = -1


class _Stage(NamedTuple):
    nodes: Sequence[Node]
    tasks: int
    kernels: list[tuple[int, list[int | View | Label]]]  # the address and the arguments of each


class Executable(NamedTuple):
    words: Array
    scratch_bytes: int
    is_parallel: bool
    constants: list[Array]  # the words hold their addresses
    parts: dict[int, Part]  # by the place of each stage, if the program is timed


def temporary(dtype: DType, *dims: int) -> View:
    return View.of(Value(dtype, Static(dims)))


class Program:
    def __init__(self, threads: int, is_timed: bool = False) -> None:
        self.threads = threads
        #: The nodes that the next stages work for.
        self.nodes: Sequence[Node] = ()
        self._is_timed = is_timed
        self._stages: list[_Stage] = []
        self._lives: dict[Value, list[int]] = {}  # the first and the last stage that use each value
        self._homes: dict[Value, Value] = {}

    def add_stage(self, kernels: Iterable[Kernel], tasks: int = 1) -> None:
        stage = _Stage(self.nodes, tasks, [(machine.load(kernel.text()), kernel.arguments) for kernel in kernels])
        for _, arguments in stage.kernels:
            self._use((item.source for item in arguments if isinstance(item, View)), len(self._stages))
        self._stages.append(stage)

    def _use(self, values: Iterable[Value], stage: int) -> None:
        for value in values:
            self._lives.setdefault(self.home(value), [stage] * 2)[1] = stage

    def hold(self, values: Iterable[Value]) -> None:
        """Keep the memory of these values up to here, even if no stage so far has used them."""
        self._use(values, len(self._stages) - 1)

    def share(self, new: Value, old: Value) -> None:
        """Give `new`, which no stage has used yet, the memory of `old`."""
        self._homes[new] = self.home(old)

    def home(self, value: Value) -> Value:
        """The first of the values that share this one's memory."""
        return self._homes.get(value, value)

    def mark(self, label: Label) -> None:
        """Put `label` at the next stage to be added."""
        label.stage = len(self._stages)

    def close_loop(self, start: Label) -> None:
        """Declare that the stages from `start` on repeat, so that what they took over from before must last."""
        for life in self._lives.values():
            if life[0] < start.stage <= life[1]:
                life[1] = len(self._stages) - 1

    def link(self, arrays: Sequence[Sequence[Value]]) -> Executable:
        """The program, for a driver that is given one array for each list of values here, after its own two."""
        slots = enumerate(arrays, driver.SCRATCH + 1)
        places = {self.home(value): (slot, 0) for slot, values in slots for value in values}
        constants = {value: np.ascontiguousarray(value.static.value) for value in self._lives if value.is_constant}
        places |= {value: (driver.NOWHERE, array.ctypes.data) for value, array in constants.items()}
        frame_bytes = _whole_lines(8 * (driver.SCRATCH + 1 + len(arrays)))
        offsets, size = _share_memory({value: life for value, life in self._lives.items() if value not in places})
        places |= {value: (driver.SCRATCH, frame_bytes + offset) for value, offset in offsets.items()}

        words = [self.threads, driver.POOL.address, int(self._is_timed)]
        starts, jumps = [], {}
        for stage in self._stages:
            starts.append(len(words))
            jumps[len(words)] = len(starts)
            words += [0, stage.tasks]
            for address, arguments in stage.kernels:
                words += [address, sum(1 + isinstance(item, View) for item in arguments)]
                for item in arguments:
                    if isinstance(item, View):
                        slot, offset = places[self.home(item.source)]
                        words += [slot, offset + item.offset * item.dtype.size]
                    elif isinstance(item, Label):
                        jumps[len(words)] = item.stage
                        words.append(0)
                    else:
                        words.append(item)
            words.append(0)
        starts.append(driver.FINISHED)
        for word, number in jumps.items():
            words[word] = starts[number]
        is_parallel = any(stage.tasks > 1 for stage in self._stages)
        parts = self._parts(starts) if self._is_timed else {}
        return Executable(np.array(words, np.int64), frame_bytes + size, is_parallel, list(constants.values()), parts)

    def _parts(self, starts: Sequence[int]) -> dict[int, Part]:
        """Stages in a row that work for the same nodes are one part."""
        parts: dict[int, Part] = {}
        for nodes, run in groupby(zip(starts, self._stages, strict=False), lambda pair: pair[1].nodes):
            stages = dict(run)
            parts |= dict.fromkeys(stages, Part(nodes, max(stage.tasks for stage in stages.values())))
        return parts


def _whole_lines(size: int) -> int:
    return -(-size // CACHE_LINE) * CACHE_LINE


def _share_memory(lives: dict[Value, list[int]]) -> tuple[dict[Value, int], int]:
    """An offset for each value, such that those alive together do not overlap; and the bytes that this takes."""
    events = sorted(
        ((stage, is_end, value) for value, life in lives.items() for is_end, stage in enumerate(life)),
        key=lambda event: event[:2],
    )
    offsets: dict[Value, int] = {}
    gaps: list[tuple[int, float]] = [(0, math.inf)]  # from and to, in order
    most = 0
    for _, is_end, value in events:
        size = _whole_lines(View.of(value).size * value.dtype.size)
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
