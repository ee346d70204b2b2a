"""Nested loops over views of one shape, cut into tasks along the first axis and into vectors along the last."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, fold, join
from rtensor._engine.compiler.nests import Nest, merged_axes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.views import View

#: Loads, stores and operations on single elements that make a task: some microseconds, and less than a core's cache.
_TASK_WORK = 160_000
#: An innermost axis up to this size is written into the kernel, so that its last, partial vector is one step.
_SHORT_AXIS = 128
_MOST_LANES = 16
#: From these lengths on, an innermost loop takes two vectors in a step, and four.
_LONG_AXES = 512, 16_384
#: Processors fetch lines of the cache in pairs, so tasks keep this far apart in a row.
_BYTES_APART = 128


class Split(NamedTuple):
    """How rows are shared out. It follows from sizes alone, so any number of threads gives the same bits."""

    rows_per_task: int
    tasks: int

    @classmethod
    def of(cls, rows: int, work: int, fewest_rows: int = 1) -> Split:
        tasks = max(work // _TASK_WORK, 1)
        if tasks > 1:
            tasks += tasks % 2
        share = max(math.ceil(rows / tasks), fewest_rows)
        if share > 4 * _MOST_LANES:
            share += -share % _MOST_LANES  # whole vectors
        return cls(share, math.ceil(rows / share))


def lanes_for(dtypes: Iterable[DType]) -> int:
    return min(_MOST_LANES, *map(machine.processor().lanes, dtypes))


def unrolled(lanes: int, views: Sequence[View]) -> int:
    """The lanes of several vectors, for a long loop: the processor overlaps their chains of dependent instructions."""
    axes = list(merged_axes(views).items())
    if lanes == 1 or not axes or any(view.strides[axes[-1][0]] not in (0, 1) for view in views):
        return lanes
    size = axes[-1][1]
    has_pairs = len(axes) > 1 and not size % (2 * lanes)  # as rows of channels have, however short
    return min(lanes << max(sum(size >= length for length in _LONG_AXES), has_pairs), _MOST_LANES)


class Total:
    """A reduction over the innermost axes of a nest, which is kept in registers until `finish` takes it."""

    def __init__(self, target: View, start: Register, combine: Callable[..., Any], finish: Callable[..., None]) -> None:
        self.target, self.start, self.combine, self.finish = target, start, combine, finish
        self.by_lane: Cell
        self.so_far: Cell

    def add(self, item: Register) -> None:
        self.by_lane.value = self.combine(self.by_lane.value, item)


class VectorNest(Nest):
    def __init__(self, views: Sequence[View], split: Split, lanes: int) -> None:
        super().__init__(views)
        self.tasks, self._widest = split.tasks, lanes
        self._step = self._sizes[0] // views[0].dims[0] * split.rows_per_task if self._sizes else 1

    def _lane_stride(self, view: View) -> Index:
        return self._cursors[view][1][-1] if self._axes else 0

    def load(self, view: View, shift: Index = 0) -> Register:
        pointer, stride = self.pointer(view) + shift, self._lane_stride(view)
        if isinstance(stride, Register):
            return join([pointer[stride * lane] for lane in range(self.lanes)])
        return pointer.load(self.lanes if stride else 1)

    def gather(self, view: View, shifts: Sequence[Register]) -> Register:
        pointer, stride = self.pointer(view), self._lane_stride(view)
        return join([(pointer + stride * lane)[shift] for lane, shift in enumerate(shifts)])

    def store(self, view: View, item: Register, shift: Index = 0) -> None:
        pointer, stride, item = self.pointer(view) + shift, self._lane_stride(view), item.spread(self.lanes)
        if not isinstance(stride, Register):
            pointer.store(item)
            return
        for lane in range(self.lanes):
            pointer[stride * lane] = item.shuffle([lane])

    def _first_reduced_axis(self, target: View) -> int:
        """The first of the innermost loops along which `target` has stride 0."""
        return max((number + 1 for number, axis in enumerate(self._axes) if target.strides[axis]), default=0)

    def walk(self, body: Callable[[], None], totals: Sequence[Total] = ()) -> None:
        """Write the loops, with `body` inside for each width of vector."""
        axis = len(self._counters)
        if not self._axes:
            body()
            return
        own = [total for total in totals if self._first_reduced_axis(total.target) == axis]
        for total in own:
            total.so_far = Cell(total.start)
        if axis == len(self._axes) - 1:
            self._sweep(body, totals)
        else:
            with self.kernel.count(*self._bounds(axis)) as counter:
                self._counters.append(counter)
                self.walk(body, totals)
                self._counters.pop()
        for total in own:
            total.finish(total.so_far.value)

    def _bounds(self, axis: int) -> tuple[Index, Register]:
        size = self.kernel.number(self._sizes[axis])
        if axis:
            return 0, size
        step = self.kernel.number(self._step)
        start = self.kernel.task * step
        return start, (start + step < size).select(start + step, size)

    def _spans(self) -> list[tuple[Index, Index, int]]:
        """From, to and lanes of each loop along the innermost axis."""
        axis, lanes = len(self._axes) - 1, self._widest
        if axis and lanes > 1 and (size := self._sizes[axis]) <= _SHORT_AXIS:
            whole = size - size % lanes
            return [span for span in ((0, whole, lanes), (whole, size, size - whole)) if span[0] < span[1]]
        start, stop = self._bounds(axis)
        middle = stop - ((stop - start) & (lanes - 1))
        return [(start, middle, lanes), (middle, stop, 1)] if lanes > 1 else [(start, stop, 1)]

    def _sweep(self, body: Callable[[], None], totals: Sequence[Total]) -> None:
        for start, stop, self.lanes in self._spans():  # noqa: B020
            for total in totals:
                total.by_lane = Cell(total.start.spread(self.lanes))
            with self.kernel.count(start, stop, self.lanes) as counter:
                self._counters.append(counter)
                body()
                self._counters.pop()
            for total in totals:
                total.so_far.value = total.combine(total.so_far.value, fold(total.combine, total.by_lane.value))


class ColumnNest(VectorNest):
    """Each task takes its own columns of the first view through all rows, in order, so rows may repeat."""

    def __init__(self, views: Sequence[View], lanes: int, threads: int) -> None:
        first = views[0]
        super().__init__(views, Split(first.dims[0] if first.dims else 1, 1), lanes)
        if len(self._axes) > 1 and first.strides[self._axes[-1]] == 1:
            columns = self._sizes[-1]
            most = min(threads, columns * first.dtype.size // _BYTES_APART, 4 * first.size // _TASK_WORK)
            self.tasks = max((count for count in range(1, most + 1) if not columns % count), default=1)
            self._sizes[-1] //= self.tasks
            if lanes > 1 and all(abs(view.strides[self._axes[-1]]) <= 1 for view in views):
                # A short row is one step, so its index is checked once, and the loads of several rows overlap.
                self._widest *= 8 if self._sizes[-1] <= _SHORT_AXIS else 2

    def open(self, view: View, pointer: Pointer) -> None:
        share = self._sizes[-1] * view.strides[self._axes[-1]] if self._axes else 0
        super().open(view, pointer + self.kernel.task * self.kernel.number(share))

    def _bounds(self, axis: int) -> tuple[Index, Register]:
        return 0, self.kernel.number(self._sizes[axis])
