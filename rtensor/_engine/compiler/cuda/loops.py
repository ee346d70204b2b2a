"""Fused loops on a GPU. Loops over short rows share a launch, in which a block takes its rows through all of them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from rtensor._engine.compiler.cuda.nests import LITTLE_WORK, THREADS, ThreadNest, span_for, steps_at_once
from rtensor._engine.compiler.cuda.reductions import ReducingNest, Sharing, add_reduction
from rtensor._engine.compiler.fuse import Readers
from rtensor._engine.compiler.ir import Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.loops import Reducer, Step
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.compiler.schedule import Loop
from rtensor._engine.passes.views import View

#: Longer rows are better shared among many blocks, at the price of a launch for each loop.
_SHORT_ROW = 16 * THREADS
#: About so many ops take as long as a load from the cache.
_OPS_PER_LOAD = 4


def add_loops(program: Program, loops: list[Loop], readers: Readers) -> None:
    sweeps = [_Sweep(loop, readers) for loop in _with_one_reduction_each(loops)]
    for by_rows, run in groupby(sweeps, lambda sweep: sweep.finishes_rows and sweep.width <= _SHORT_ROW):
        together = list(run)
        if by_rows and len(together) > 1:
            rows, width = together[0].rows, max(sweep.width for sweep in together)
            is_little = rows * sum(sweep.width * sweep.work for sweep in together) <= LITTLE_WORK
            share = rows if is_little else max(THREADS // width, 1)
            program.add_stage([sweep.over_rows(share) for sweep in together], math.ceil(rows / share))
        else:
            for sweep in together:
                sweep.add_to(program)


def _with_one_reduction_each(loops: list[Loop]) -> Iterator[Loop]:
    """A kernel's threads suit one set of reduced axes. Reductions over other axes read their terms from memory."""
    last: list[Loop] = []
    for loop in loops:
        by_axes: dict[tuple[bool, ...], Loop] = defaultdict(list)
        for member in loop:
            by_axes[member.reduced if member.node.definition.reduction else ()].append(member)
        elementwise = by_axes.pop((), [])
        first, *others = sorted(by_axes.values(), key=lambda members: not members[0].finishes_rows) or [[]]
        yield elementwise + first
        yield from (members for members in others if members[0].finishes_rows)
        last += (members for members in others if not members[0].finishes_rows)  # which no loop of the stage reads
    yield from last


class _Sweep:
    """A loop whose reductions, if it has any, are over the same axes."""

    def __init__(self, loop: Loop, readers: Readers) -> None:
        self._step, shape = Step(loop, readers), loop[0].shape
        reductions = [member for member in loop if member.node.definition.reduction]
        self._reducers = list(map(Reducer.of, reductions))
        self._targets = [x.spread(x.node.outputs[0]) for x in reductions]
        self._views = [*self._step.reads, *self._step.writes]
        self.rows, self.width = loop[0].rows, math.prod(shape[1:])
        self.work = len(self._views) + len(loop) // _OPS_PER_LOAD
        self.finishes_rows = all(member.finishes_rows for member in loop)

    def _terms(self, nest: Nest) -> list[Register]:
        self._step.open(nest)
        return self._step.run(nest)

    def _elementwise(self, span: int) -> Nest:
        nest = ThreadNest(self._views, span, steps_at_once(span / THREADS, len(self._step.reads)))
        nest.walk(lambda: self._terms(nest))
        return nest

    def over_rows(self, rows: int) -> Kernel:
        """The kernel in which each block has this many rows."""
        if not self._reducers:
            return self._elementwise(rows * self.width).kernel
        results = View.of(self._targets[0].source).size // self.rows * rows
        nest = ReducingNest(self._views, self._targets, Sharing.of(self._targets[0], results))
        nest.reduce(self._reducers, self._terms)
        return nest.kernel

    def add_to(self, program: Program) -> None:
        if self._reducers:
            add_reduction(program, self._reducers, self._targets, self._views, self._terms)
        else:
            nest = self._elementwise(span_for(self.rows * self.width, self.work))
            program.add_stage([nest.kernel], nest.tasks)
