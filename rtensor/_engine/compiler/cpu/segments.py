"""Sums of single numbers by segment, as in the gradient of a group's effect. They are reductions in fused loops.

An addition to a total in memory has to wait for the one before it, which for sorted ids is the very last. So long
segments are summed in several tables by turns. Sizes alone decide how, and any number of threads gives the same bits.
"""

from __future__ import annotations

import math

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import fill
from rtensor._engine.compiler.cpu.nests import Split
from rtensor._engine.compiler.ir import Cell, Pointer, Register
from rtensor._engine.compiler.loops import clamped, places
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.schedule import Member
from rtensor._engine.passes.views import View

#: So many tables pay from so many terms for each segment, on average.
_TABLES, _TERMS_FOR_TABLES = 4, 8


class SegmentSum:
    def __init__(self, program: Program, member: Member, split: Split) -> None:
        self.result = View.of(member.node.outputs[0])
        size, terms = self.result.size, math.prod(member.shape) // split.tasks
        self._tables = _TABLES if terms >= _TERMS_FOR_TABLES * size else 1
        count = split.tasks * self._tables
        #: The tables of all tasks, unless the one table is the result.
        self.parts = temporary(self.result.dtype, count, size) if count > 1 else None
        self._totals: list[Pointer] = []
        fill(program, View.of((self.parts or self.result).source, (count * size,)), 0)

    def open(self, nest: Nest) -> None:
        kernel, size = nest.kernel, nest.kernel.number(self.result.size)
        first = kernel.output(self.parts or self.result) + kernel.task * self._tables * size
        self._totals = [first + table * size for table in range(self._tables)]

    def add(self, nest: Nest, terms: Register, ids: Register) -> None:
        """A term with a negative id becomes a 0 in the last segment."""
        kernel, size, kept = nest.kernel, self.result.size, Cell(terms.spread(nest.lanes))

        def drop_negative(ids: Register) -> None:
            kernel.require(clamped(kernel, scalars.maximum(ids, 0), size)[1])
            kept.value = (ids < 0).select(0, kept.value)

        segments, terms = places(kernel, ids.spread(nest.lanes), size, drop_negative), kept.value
        for lane, segment in enumerate(segments):
            self._totals[lane % self._tables][segment] += terms.shuffle([lane])
