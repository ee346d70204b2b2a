"""Reductions. A team of threads works on each result, and combines its totals in shared memory.

If that leaves too few blocks, each takes only a part of the terms, and a second kernel combines the parts. The order
follows from sizes alone, so a sum has the same bits in every run.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.cuda.nests import (
    ENOUGH_BLOCKS,
    LITTLE_WORK,
    THREADS,
    BlockNest,
    call,
    coordinates,
    least,
    steps_at_once,
    thread_of,
)
from rtensor._engine.compiler.ir import Cell, Pointer, Register
from rtensor._engine.compiler.loops import Reducer
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.passes.views import View

_WARP = 32
#: A thread adds at least this many terms by itself before more threads, or more blocks, repay combining their totals.
_OWN_TERMS, _OWN_TERMS_FOR_PARTS = 4, 16


def _power_of_two(number: float) -> int:
    """The least that is no smaller, up to the threads of a block."""
    return min(1 << max(math.ceil(number) - 1, 0).bit_length(), THREADS)


class Sharing(NamedTuple):
    """How the results are shared out."""

    #: The threads that work on each.
    team: int
    #: The results that a block has.
    span: int
    #: The blocks that work on each.
    parts: int

    @classmethod
    def of(cls, target: View, span: int = 0) -> Sharing:
        """For a target that has stride 0 along the reduced axes. With a `span`, blocks finish so many results each."""
        axes = target.squeezed()
        results = math.prod(compress(axes.dims, axes.strides))
        terms = target.size // results
        span = span or (results if 2 * target.size <= LITTLE_WORK else 0)
        to_fill_block = THREADS // _power_of_two(span or results)
        to_read_lines = THREADS // _WARP if axes.strides[-1] else THREADS
        team = min(max(min(_power_of_two(terms / _OWN_TERMS), to_read_lines), to_fill_block), _power_of_two(terms))
        if span:
            return cls(team, span, 1)
        span = THREADS // team
        parts = min(ENOUGH_BLOCKS // math.ceil(results / span), terms // (team * _OWN_TERMS_FOR_PARTS))
        return cls(team, span, max(parts, 1))


class ReducingNest(BlockNest):
    def __init__(self, views: Sequence[View], targets: Sequence[View], sharing: Sharing) -> None:
        super().__init__([*targets, *views])
        self._targets, self._sharing = targets, sharing
        self._is_kept = [targets[0].strides[axis] != 0 for axis in self._axes]
        self._kept = list(compress(self._sizes, self._is_kept))
        self._reduced = [size for size, is_kept in zip(self._sizes, self._is_kept, strict=True) if not is_kept]
        self._blocks = math.ceil(math.prod(self._kept) / sharing.span)
        self.tasks = self._blocks * sharing.parts
        self._part, self._block = coordinates(self.kernel, self.kernel.task, [sharing.parts, self._blocks])
        self._totals: list[tuple[Reducer, Cell]] = []
        self._at_once = steps_at_once(math.prod(self._reduced) / (sharing.parts * sharing.team), len(views))
        self._counts: Register

    def reduce(self, reducers: Sequence[Reducer], terms: Callable[[Nest], Sequence[Register]]) -> None:
        """Write the loops. Each target gets a total of what `terms` gives; or a row of totals for each part."""
        self._totals = [(reducer, Cell(self.kernel.constant(reducer.start, reducer.dtype))) for reducer in reducers]
        for target in self._targets:
            self.open(target, self.kernel.output(target) + self._part * self.kernel.number(math.prod(self._kept)))

        def add_terms() -> None:
            for (reducer, total), term in zip(self._totals, terms(self), strict=True):
                item = self._counts.select(scalars.cast(term, reducer.dtype), reducer.start)
                total.value = reducer.combine(total.value, item)

        self.walk(add_terms)

    def walk(self, body: Callable[[], None]) -> None:
        kernel, (team, span, parts) = self.kernel, self._sharing
        teams, terms = THREADS // team, math.prod(self._reduced)
        if self._is_kept[-1]:  # neighbouring threads read neighbouring elements either way
            member, own = coordinates(kernel, thread_of(kernel), [team, teams])
        else:
            own, member = coordinates(kernel, thread_of(kernel), [teams, team])
        share = kernel.number(math.ceil(terms / parts))
        first_term, first = self._part * share, self._block * kernel.number(span)
        stop = least(first + kernel.number(span), kernel.number(math.prod(self._kept)))
        with kernel.count(first, stop, kernel.number(teams)) as start:
            has_work = start + own < stop  # all threads must go on, for all must reach each barrier
            kept = coordinates(kernel, has_work.select(start + own, start), self._kept)
            last_term = has_work.select(least(first_term + share, kernel.number(terms)), 0)

            def step(term: Register, counts: Register) -> None:
                reduced, outer = iter(coordinates(kernel, term, self._reduced)), iter(kept)
                self._counters, self._counts = [next(outer if x else reduced) for x in self._is_kept], counts
                body()

            self._stride(first_term + member, last_term, kernel.number(team), self._at_once, step)
            for target, (reducer, total) in zip(self._targets, self._totals, strict=True):
                self._combine_team(reducer, total, member, gap=teams if self._is_kept[-1] else 1)
                with kernel.when(has_work & (member == 0)):
                    self.store(target, total.value if parts > 1 else reducer.finished(kernel, total.value))
                total.value = kernel.constant(reducer.start, reducer.dtype)

    def _combine_team(self, reducer: Reducer, total: Cell, member: Register, gap: int) -> None:
        """Combine the totals of each team, half with half, into its first member's. Members are `gap` threads apart."""
        kernel = self.kernel
        mine = Pointer(kernel, "%exchange", reducer.dtype) + thread_of(kernel)
        half = Cell(kernel.number(self._sharing.team // 2))
        with kernel.repeat() as leave_if:
            leave_if(half.value == 0)
            mine.store(total.value)
            call(kernel, "__syncthreads")
            with kernel.when(member < half.value):
                total.value = reducer.combine(total.value, mine[half.value * kernel.number(gap)])
            call(kernel, "__syncthreads")
            half.value >>= 1


def add_reduction(
    program: Program,
    reducers: Sequence[Reducer],
    targets: Sequence[View],
    views: Sequence[View],
    terms: Callable[[Nest], Sequence[Register]],
    span: int = 0,
) -> None:
    """Add the stages that reduce into `targets`, which have stride 0 along the reduced axes of the `views`."""
    sharing, shape = Sharing.of(targets[0], span), targets[0].dims
    kept = [size if stride else 1 for size, stride in zip(shape, targets[0].strides, strict=True)]
    parts = [temporary(reducer.dtype, sharing.parts, *kept) for reducer in reducers]
    firsts = [part.with_axes(range(1, len(shape) + 1)).broadcast_to(shape) for part in parts]
    nest = ReducingNest(views, firsts if sharing.parts > 1 else targets, sharing)
    nest.reduce(reducers, terms)
    program.add_stage([nest.kernel], nest.tasks)
    if sharing.parts > 1:
        combine_parts(program, reducers, [target._replace(dims=tuple(kept)) for target in targets], parts)


def combine_parts(
    program: Program, reducers: Sequence[Reducer], results: Sequence[View], parts: Sequence[View]
) -> None:
    """Reduce `parts` along their first axis."""
    targets = [result.broadcast_to(parts[0].dims) for result in results]
    span = _WARP if results[0].size < _WARP * ENOUGH_BLOCKS else THREADS
    add_reduction(
        program, reducers, targets, parts, lambda nest: list(map(nest.load, parts)), min(span, results[0].size)
    )
