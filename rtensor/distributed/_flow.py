"""What each op of a run reads, with the order of state made explicit, so that a cut cannot change it.

This follows the rule of `passes/lower.py`. An op with bodies counts as one op, which reads and writes all that they do.
"""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.aliases import aliases, refs
from rtensor._engine.passes.needs import in_order, needs
from rtensor._engine.passes.order import Seen, Writes, together
from rtensor._engine.passes.rounds import in_rounds


class Version(NamedTuple):
    """A variable after so many of the run's writes."""

    variable: Operation
    number: int


Source: TypeAlias = Tensor | Version


class Flow:
    def __init__(self, fetches: Sequence[Tensor | Operation], fed: Collection[Tensor]) -> None:
        self.fed = fed
        self._found = needs(fetches, fed)
        #: The outermost ops in running order, each with the ops that are needed inside it, and then itself.
        self.members: dict[Operation, list[Operation]] = {}
        #: For each outermost op, what the outer tensors that it uses stand for.
        self.sources: dict[Operation, dict[Tensor, Source]] = {}
        #: For each outermost op, the variables that it takes by reference.
        self.pins: dict[Operation, set[Operation]] = defaultdict(set)
        self.writers: dict[Operation, list[Operation]] = defaultdict(list)
        self._writes = Writes()
        self._seen: dict[Operation, Seen] = {}

        ops, inside = in_order(self._found), defaultdict(list)
        self._meaning = aliases(ops, fed)
        for op in ops:
            if op._body is not None:
                inside[_outermost(op)].append(op)
        floor: Seen = 0
        for outermost, published in in_rounds(ops, fed)[None]:
            for op in outermost:
                self.members[op] = [*inside[op], op]
                self._take(op, floor)
            floor |= self._writes.made_by(published)
        #: The place of each op in that order.
        self.places = {op: place for place, op in enumerate(chain.from_iterable(self.members.values()))}

    def inputs(self, op: Operation) -> Sequence[Tensor]:
        """Those that the run needs. An op with bodies computes only the outputs that are asked of it."""
        if not op._bodies:
            return op.inputs
        if op.type != "While":
            return op.inputs[:1]
        carried = op.inputs[: len(op._bodies[1].arguments)]
        return [carried[x.value_index] for x in self.outputs(op) if x.value_index < len(carried)]

    def outputs(self, op: Operation) -> list[Tensor]:
        """Those that are asked of an op with bodies."""
        return [x for x in op.outputs if x in self._found]

    def last(self, tensor: Tensor) -> Source:
        """What a fetch of this tensor gives."""
        meaning = self._meaning.get(tensor, tensor)
        return meaning if isinstance(meaning, Tensor) else Version(meaning, len(self.writers[meaning]))

    def writer(self, version: Version) -> Operation | None:
        """The op that makes this version, if the run has one."""
        writers = self.writers[version.variable]
        return writers[version.number - 1] if 0 < version.number <= len(writers) else None

    def found_by(self, op: Operation) -> list[Version]:
        """The versions that the op finds of the variables that it takes by reference."""
        place = self.places.__getitem__
        return [Version(x, bisect.bisect_left(self.writers[x], place(op), key=place)) for x in self.pins[op]]

    def earlier(self, op: Operation) -> list[Operation]:
        """The ops of the run that this one waits for."""
        return [x for x in [*(x.op for x in op.inputs if x not in self.fed), *op.control_inputs] if x in self.members]

    def _referenced(self, op: Operation) -> list[Operation]:
        return [meaning for meaning in map(self._meaning.get, refs(op)) if isinstance(meaning, Operation)]

    def _take(self, op: Operation, floor: Seen) -> None:
        seen = floor | together(self._seen[other] for other in self.earlier(op))
        written: set[Operation] = set()
        for member in self.members[op]:
            self.pins[op].update(variables := self._referenced(member))
            written.update(variables if member._definition.writes else ())
        sources = self.sources[op] = {}
        for x in (x for member in self.members[op] for x in self.inputs(member) if x.op._body is None):
            meaning = self._meaning.get(x, x)
            sources[x] = (
                meaning if isinstance(meaning, Tensor) else Version(meaning, self._writes.latest(meaning, seen))
            )
        for variable in written:
            self.writers[variable].append(op)
        self._seen[op] = seen | self._writes.add(op, {x: len(self.writers[x]) for x in written}) if written else seen


def _outermost(op: Operation) -> Operation:
    while op._body is not None:
        op = op._body.owner
    return op
