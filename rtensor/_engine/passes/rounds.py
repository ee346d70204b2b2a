"""An order for writes to one variable that no dependency orders, so that none erases another.

Two such writes are *rivals* if their order matters. The first then runs in an earlier round, and the second sees it,
as do the reads that feed the second. It is as if they were two runs, but that an op which both need runs once.

The write with the shorter chain of ops before it goes first, as it usually does in TensorFlow's race, and an
optimiser's update goes after any assignment. So `run([train, clip])` clips the weights, and then trains from there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from rtensor._engine.core.body import Body
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.aliases import aliases
from rtensor._engine.passes.order import Seen, together

_Edges: TypeAlias = Mapping[Operation, Sequence[Operation]]


class Round(NamedTuple):
    #: In order of creation.
    ops: list[Operation]
    #: The ops whose writes all later rounds see.
    published: Collection[Operation] = ()


def in_rounds(ops: Sequence[Operation], fed: Collection[Tensor]) -> dict[Body | None, list[Round]]:
    """The rounds of the run itself and of each body, given all the ops that it needs in order of creation."""
    members = defaultdict(list)
    for op in ops:
        members[op._body].append(op)
    uses = _Uses(ops if sum(op._definition.writes for op in ops) > 1 else (), fed)
    return defaultdict(list, {body: _rounds(own, uses, fed) for body, own in members.items()})


class _Uses:
    """The variables that each op reads and writes. An op with bodies does all that they do."""

    def __init__(self, ops: Sequence[Operation], fed: Collection[Tensor]) -> None:
        self.reads: dict[Operation, set[Operation]] = defaultdict(set)
        self.writes: dict[Operation, set[Operation]] = defaultdict(set)
        self.overwriting: set[Operation] = set()
        self.optimizer_steps: set[Operation] = set()
        behind = {x: source for x, source in aliases(ops, fed).items() if isinstance(source, Operation)}
        for op in ops:
            definition = op._definition
            if op._bodies:  # its own operands, and whatever a body hands out as it is
                handed_out = [x for body in op._bodies for x in body.results.values()]
                given = op.inputs[: len(op._bodies[-1].arguments) or 1]
                self._note(op, [behind[x] for x in (*given, *handed_out) if x in behind], [])
            elif not (definition.aliases_input or behind.keys().isdisjoint(op.inputs)):
                pairs = zip(definition.slots(len(op.inputs)), op.inputs, strict=True)
                used = [(slot.is_ref and definition.writes, behind[x]) for slot, x in pairs if x in behind]
                written = [variable for is_written, variable in used if is_written]
                self._note(op, [variable for is_written, variable in used if not is_written], written)

    def _note(self, op: Operation, reads: list[Operation], writes: list[Operation]) -> None:
        for user in _with_owners(op):
            self.reads[user].update(reads)
            self.writes[user].update(writes)
            if writes and op._definition.overwrites:
                self.overwriting.add(user)
            if writes and op._definition.is_optimizer_step:
                self.optimizer_steps.add(user)


def _with_owners(op: Operation) -> Iterator[Operation]:
    yield op
    while op._body is not None:
        op = op._body.owner
        yield op


def _rounds(ops: list[Operation], uses: _Uses, fed: Collection[Tensor]) -> list[Round]:
    writers = defaultdict(list)
    for op in ops:
        for variable in uses.writes.get(op, ()):
            writers[variable].append(op)
    contested = {variable: found for variable, found in writers.items() if len(found) > 1}
    return _Race(ops, uses, fed, contested).rounds() if contested else [Round(ops)]


class _Race:
    """The writes to variables that have several. A set of them has one bit for each, in the order that they go in."""

    def __init__(self, ops: list[Operation], uses: _Uses, fed: Collection[Tensor], writers: _Edges) -> None:
        self._ops, self._uses, own = ops, uses, set(ops)
        self._operands = {op: [x.op for x in op.inputs if x not in fed and x.op in own] for op in ops}
        self._awaited = {op: self._operands[op] + [x for x in op.control_inputs if x in own] for op in ops}
        self._writes = sorted({op for found in writers.values() for op in found}, key=self._priorities().__getitem__)
        self._bit = defaultdict(int, {op: 1 << number for number, op in enumerate(self._writes)})
        self._writes_to = {variable: self._bits(found) for variable, found in writers.items()}

    def rounds(self) -> list[Round]:
        rivals = self._earlier_rivals()
        if not (leading := together(rivals.values())):
            return [Round(self._ops)]
        # A write that another must follow goes as early as it can, and all else as late.
        earliest = self._earliest_rounds(rivals)
        numbers = dict.fromkeys(self._ops, max(earliest.values()))
        for op in reversed(self._ops):
            if self._bit[op] & leading:
                numbers[op] = earliest[op]
            for other in self._awaited[op]:
                numbers[other] = min(numbers[other], numbers[op])
        members = defaultdict(list)
        for op in self._ops:
            members[numbers[op]].append(op)

        def is_published(op: Operation) -> bool:
            """An update that merely comes along is not: a gradient would meet it between its two passes."""
            return bool(self._bit[op] & leading) or op not in self._uses.optimizer_steps

        return [Round(ops, list(filter(is_published, ops))) for _, ops in sorted(members.items())]

    def _priorities(self) -> dict[Operation, tuple[float, int]]:
        """The length of the longest chain of ops up to each, which counts as endless after an optimiser's update."""
        depths: dict[Operation, float] = {}
        for op in self._ops:
            depth = 1 + max((depths[other] for other in self._awaited[op]), default=0)
            depths[op] = float("inf") if op in self._uses.optimizer_steps else depth
        return {op: (depth, op._id) for op, depth in depths.items()}

    def _earlier_rivals(self) -> dict[Operation, Seen]:
        """Two increments are no rivals if neither is computed from the variable, or both from the same read of it."""
        bit, uses = self._bit, self._uses
        after = self._forward(bit.__getitem__, self._awaited)
        feeds = self._backward(bit.__getitem__, self._operands)
        sharing_a_read = self._forward(lambda op: feeds[op] & self._writes_of(uses.reads[op]), self._operands)
        overwriting = self._bits(uses.overwriting)
        reading = together(bit[op] & sharing_a_read[op] for op in self._writes)
        rivals = {}
        for op in self._writes:
            unordered = self._writes_of(uses.writes[op]) & (bit[op] - 1) & ~after[op]
            increments = (unordered if bit[op] & reading else reading) & ~sharing_a_read[op]
            rivals[op] = unordered if bit[op] & overwriting else unordered & (overwriting | increments)
        return rivals

    def _earliest_rounds(self, rivals: Mapping[Operation, Seen]) -> dict[Operation, int]:
        """For each op that one of these writes waits for. Each goes with the first such write."""
        first = {op: x & -x for op, x in self._backward(self._bit.__getitem__, self._awaited).items() if x}
        to_see = self._backward(lambda op: rivals.get(op, 0), self._operands)
        earliest: dict[Operation, int] = {}

        def round_of_last(writes: Seen) -> int:
            return earliest[self._writes[writes.bit_length() - 1]] if writes else -1

        for op in sorted(first, key=first.__getitem__):
            bounds = [0, *(earliest[other] for other in self._awaited[op])]
            for variable in self._uses.reads[op] | self._uses.writes[op]:
                gone = self._writes_to.get(variable, 0) & (first[op] - 1)
                bounds.append(1 + round_of_last(gone & to_see[op]))
                if variable in self._uses.writes[op]:
                    bounds.append(round_of_last(gone))  # so the last write to a variable has its latest round
            earliest[op] = max(bounds)
        return earliest

    def _bits(self, ops: Iterable[Operation]) -> Seen:
        return together(self._bit[op] for op in ops)

    def _writes_of(self, variables: Iterable[Operation]) -> Seen:
        return together(self._writes_to.get(variable, 0) for variable in variables)

    def _forward(self, own: Callable[[Operation], Seen], edges: _Edges) -> dict[Operation, Seen]:
        """For each op, its own set together with those of its ancestors."""
        sets: dict[Operation, Seen] = {}
        for op in self._ops:
            sets[op] = own(op) | together(sets[other] for other in edges[op])
        return sets

    def _backward(self, own: Callable[[Operation], Seen], edges: _Edges) -> dict[Operation, Seen]:
        """For each op, its own set together with those of its descendants."""
        sets = {op: own(op) for op in self._ops}
        for op in reversed(self._ops):
            for other in edges[op]:
                sets[other] |= sets[op]
        return sets
