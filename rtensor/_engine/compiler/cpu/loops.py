"""Fused loops on the processor: a task takes a block of rows through all loops of a stage."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from rtensor._engine.compiler import loops, scalars
from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.cpu.nests import Split, Total, VectorNest, lanes_for, unrolled
from rtensor._engine.compiler.cpu.segments import SegmentSum
from rtensor._engine.compiler.fuse import Readers
from rtensor._engine.compiler.ir import Cell, NotCompilable, Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.schedule import Loop, Member
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View

#: Up to this many elements, calling the C library for each costs less than one call of NumPy.
_FEW = 128
#: A task keeps up to this many totals on its stack.
_FEW_TOTALS = 64
#: A task that keeps totals of its own adds at least this many terms to each, on average.
_TERMS_PER_TOTAL = 32


def check_member(member: Member) -> None:
    """Raise `NotCompilable` unless a loop can do this work, and no slower than NumPy."""
    loops.check_member(member)
    if loops.calls_library(member.node) and math.prod(member.shape) > _FEW:
        raise NotCompilable("NumPy has vector code for this function")


def add_loops(program: Program, stage: list[Loop], readers: Readers, split: Split | None = None) -> None:
    """Add the stage that runs these loops, with those that start and finish its reductions."""
    members = [member for loop in stage for member in loop]
    work = sum(math.prod(x.shape) * (len(x.operands) + 2 * len(x.node.outputs)) for x in members)
    terms_per_row = [math.prod(x.shape[1:]) / View.of(x.node.outputs[0]).size for x in members if any(x.reduced[:1])]
    split = split or Split.of(members[0].rows, work, math.ceil(_TERMS_PER_TOTAL / min(terms_per_row, default=math.inf)))
    reducers = {x.node: _Reducer(program, x, split) for x in members if x.node.definition.reduction}
    sums = {x.node: SegmentSum(program, x, split) for x in members if x.sums_segments}
    program.add_stage([_write_loop(loop, reducers, sums, split, readers) for loop in stage], split.tasks)
    for reducer in reducers.values():
        reducer.conclude(program)
    for segments in sums.values():
        if segments.parts:
            combine_parts(program, segments.result.source, segments.parts, operator.add)


def _write_loop(
    loop: Loop, reducers: dict[Node, _Reducer], sums: dict[Node, SegmentSum], split: Split, readers: Readers
) -> Kernel:
    step, own = loops.Step(loop, readers), [reducers[member.node] for member in loop if member.node in reducers]
    is_scalar = any(loops.calls_library(member.node) for member in loop)
    lanes = 1 if is_scalar else lanes_for(x.dtype for x in [*(view.source for view in step.reads), *step.made])
    views = [*step.reads, *step.tables, *step.writes, *(reducer.target for reducer in own)]
    is_short_of_registers = len(loop) > 1 and any(member.sums_segments for member in loop)
    nest = VectorNest(views, split, lanes if is_short_of_registers else unrolled(lanes, views))
    step.open(nest)
    totals = [total for reducer in own if (total := reducer.open(nest))]
    for member in (member for member in loop if member.sums_segments):
        sums[member.node].open(nest)

    def body() -> None:
        operands = iter(step.run(nest))
        for member in (member for member in loop if member.reduces):
            if member.sums_segments:
                sums[member.node].add(nest, next(operands), next(operands))
            else:
                reducers[member.node].add(nest, next(operands))

    nest.walk(body, totals)
    for reducer in own:
        reducer.close()
    return nest.kernel


class _Reducer:
    """Unless each row finishes its own results, they gather in memory: per task, if rows combine."""

    def __init__(self, program: Program, member: Member, split: Split) -> None:
        self._member, self._how, result = member, loops.Reducer.of(member), member.node.outputs[0]
        self._result = View.of(result)
        self._parts = temporary(self._how.dtype, split.tasks if member.reduced[0] else 1, self._result.size)
        self.target = member.spread(result if member.finishes_rows else self._parts.source)
        self._total: Total | None = None
        self._memory: Pointer
        self._gathered: Pointer
        self._is_few = member.reduced[0] and self._result.size <= _FEW_TOTALS
        if not (member.finishes_rows or self._is_few):
            fill(program, self._parts, self._how.start)

    def open(self, nest: Nest) -> Total | None:
        kernel, member = nest.kernel, self._member
        self._memory = kernel.output(self.target)
        if member.reduced[0]:
            self._memory += kernel.task * kernel.number(self._result.size)
        self._gathered = self._memory
        if self._is_few:  # on the stack, which LLVM turns into registers where it can
            start = kernel.constant(self._how.start, self._how.dtype, self._result.size)
            self._gathered = Pointer(
                kernel, kernel.reserve(f"[{start.lanes * self._how.dtype.size} x i8]"), self._how.dtype
            )
            self._gathered.store(start)
        nest.open(self.target, self._gathered)

        def finish(total: Register) -> None:
            place = nest.pointer(self.target)
            place.store(
                self._how.finished(kernel, total) if member.finishes_rows else self._how.combine(place.load(), total)
            )

        if member.reduced[-1]:
            self._total = Total(
                self.target, kernel.constant(self._how.start, self._how.dtype), self._how.combine, finish
            )
        return self._total

    def add(self, nest: Nest, item: Register) -> None:
        item = scalars.cast(item, self._how.dtype)
        if self._total:
            self._total.add(item)
        else:
            nest.store(self.target, self._how.combine(nest.load(self.target), item))

    def close(self) -> None:
        if self._is_few:
            self._memory.store(self._gathered.load(self._result.size))

    def conclude(self, program: Program) -> None:
        if not self._member.finishes_rows:
            combine_parts(program, self._result.source, self._parts, self._how.combine, self._how.finished)


def combine_parts(
    program: Program,
    result: Value,
    parts: View,
    combine: Callable[[Register, Register], Any],
    finished: Callable[[Kernel, Register], Register] = lambda kernel, total: total,
) -> None:
    """Add the stage that combines the rows of `parts`, in order, into the elements of `result`."""
    count, size = parts.dims
    target, first = View.of(result, (size,)), parts.with_axes([1])

    def write(nest: Nest) -> None:
        kernel, total = nest.kernel, Cell(nest.load(first))
        with kernel.count(1, kernel.number(count)) as part:
            total.value = combine(total.value, nest.load(first, part * kernel.number(size)))
        nest.store(target, finished(kernel, total.value))

    map_elements(program, target, [first], write, work=count + 1)
