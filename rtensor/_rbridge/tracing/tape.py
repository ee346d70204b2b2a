"""The steps that an R function took. Each number that depends on a parameter has an id, from 1 in order of making."""

from __future__ import annotations

import collections
import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._rbridge.tracing.elementwise import ELEMENTWISE

#: From this many terms on, a chain of additions becomes one sum.
_LONG_SUM = 8
_SIGNS = {"+": (1.0, 1.0), "-": (1.0, -1.0)}


class Operand(NamedTuple):
    """A vector in R's order. Where the id is 0, the element is the constant in `values`."""

    ids: Array
    values: Array

    @staticmethod
    def joined(operands: list[Operand]) -> Operand:
        return operands[0] if len(operands) == 1 else Operand(*map(np.concatenate, zip(*operands, strict=True)))

    def at(self, positions: Any) -> Operand:
        return Operand(self.ids[positions], self.values[positions])


@dataclasses.dataclass(eq=False)
class Step:
    function: str
    #: Flags and sizes, which come after the operands in a call of the function.
    settings: tuple[int, ...]
    operands: list[Operand]
    #: The ids of the result.
    ids: Array

    @property
    def is_elementwise(self) -> bool:
        """If so, each operand has one element, or as many as the result."""
        return self.function in ELEMENTWISE


class Tape(NamedTuple):
    steps: list[Step]
    result: Operand
    id_count: int


def read_tape(calls: str, sizes: Any, arities: Any, lengths: Any, cells: Any) -> Tape:
    """Each step has a line of `calls`, a size and an arity. The first is the parameters, and the last the result.

    Each operand has a length, and that many of the complex `cells`, which hold a value and an id.
    """
    cells = np.asarray(cells)
    whole = Operand(np.nan_to_num(cells.imag).astype(np.int64), cells.real)
    operands = (whole.at(slice(*bounds)) for bounds in _ranges(lengths, 0))
    steps = []
    for call, bounds, arity in zip(calls.splitlines(), _ranges(sizes, 1), np.asarray(arities), strict=True):
        function, *settings = call.split()
        own = list(itertools.islice(operands, arity))
        steps.append(Step(function, tuple(map(int, settings)), own, np.arange(*bounds)))
    tape = Tape(steps[1:-1], steps[-1].operands[0], id_count=1 + sum(len(step.ids) for step in steps))
    return _with_long_sums(_pruned(tape))


def _ranges(lengths: Any, first: int) -> itertools.pairwise[tuple[int, int]]:
    return itertools.pairwise(itertools.accumulate(np.asarray(lengths).tolist(), initial=first))


def _pruned(tape: Tape) -> Tape:
    """Drop the elements that the result does not need. One that is NaN would spoil the gradient, as 0 * NaN."""
    is_needed = np.zeros(tape.id_count, bool)
    is_needed[tape.result.ids] = True
    steps = []
    for step in reversed(tape.steps):
        kept = is_needed[step.ids]
        if not kept.any():
            continue
        if step.is_elementwise and not kept.all():
            step.operands = [x if len(x.ids) == 1 else x.at(kept) for x in step.operands]
            step.ids = step.ids[kept]
        for operand in step.operands:
            is_needed[operand.ids] = True
        steps.append(step)
    return tape._replace(steps=steps[::-1])


def _with_long_sums(tape: Tape) -> Tape:
    """Make one step of a loop's `total <- total + term`, so that no term has to wait for the one before."""
    operands = [tape.result, *(operand for step in tape.steps for operand in step.operands)]
    uses = np.bincount(Operand.joined(operands).ids, minlength=tape.id_count)
    additions = {int(step.ids[0]): step for step in tape.steps if step.function in _SIGNS and len(step.ids) == 1}
    absorbed: set[Step] = set()
    for root in reversed(additions.values()):
        if root in absorbed:
            continue
        terms, signs, inner = [], [], []
        pending = collections.deque([(root, 1.0)])
        while pending:
            step, sign = pending.popleft()
            for operand, factor in zip(step.operands, _SIGNS[step.function], strict=True):
                if (only := int(operand.ids[0])) in additions and uses[only] == 1:
                    inner.append(additions[only])
                    pending.append((additions[only], sign * factor))
                else:
                    terms.append(operand)
                    signs.append(sign * factor)
        if len(terms) >= _LONG_SUM:
            absorbed.update(inner)
            weights = Operand(np.zeros(len(signs), np.int64), np.array(signs[::-1]))
            root.function, root.operands = "weighted_sum", [Operand.joined(terms[::-1]), weights]
    return tape._replace(steps=[step for step in tape.steps if step not in absorbed])
