"""Cutting a run into stages, each of which one task can compute without a pause.

A stage is a task and a level. It waits only for stages of lower levels, so tasks never wait for each other in a ring.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from rtensor._engine.core.errors import UnimplementedError
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.aliases import refs
from rtensor._engine.passes.lower import not_fed
from rtensor._engine.runtime.resources import is_resource
from rtensor.distributed._flow import Flow, Source, Version
from rtensor.distributed._parts import Record, Stage, StageKey, given_name, record_of
from rtensor.distributed._tasks import CLIENT, Homes, needs_client
from rtensor.distributed.shards import rows_behind

#: For each home, the highest level that an op waits for.
_Marks: TypeAlias = Mapping[str, int]

_INERT = frozenset({"Const", "NoOp", "Placeholder", "VariableV2"})


class Cut:
    """The stages of one kind of run. Each value that enters or leaves a stage has a name."""

    def __init__(self, fetches: Sequence[Tensor | Operation], fed: Collection[Tensor], homes: Homes) -> None:
        self._flow = flow = Flow(fetches, fed)
        self._homes, self._host = homes, homes.host
        self._stages: dict[StageKey, Stage] = {}
        self._marks: dict[Operation, _Marks] = {}
        self._at: dict[Operation, StageKey] = {}
        #: Arithmetic on shapes and constants. Each stage repeats what it needs of this, and so can fold it away.
        self._light: set[Operation] = set()
        self._pending: list[tuple[Operation, StageKey]] = []
        #: For each task: the fed tensors, shards and resources that it uses, and the names of the results that it has.
        self.given: dict[str, set[Tensor]] = defaultdict(set)
        self.kept: dict[str, set[str]] = defaultdict(set)

        for op in flow.members:
            self._schedule(op)
        self._targets = {op for op in self._at if _must_run(flow.members[op])} | self._at.keys() & fetches
        self._pending += [(op, self._at[op]) for op in self._targets]
        #: The name of each fetch's value, or `None` for an op.
        self.results = [self._fetch(item) if isinstance(item, Tensor) else None for item in fetches]
        while self._pending:
            self._include(*self._pending.pop())

    def by_task(self) -> dict[str, list[Stage]]:
        """The stages of each task that takes part, in order."""
        stages, onward = defaultdict(list), Counter[tuple[StageKey, str]]()
        for (task, _), stage in sorted(self._stages.items()):
            stages[task].append(stage)
            onward.update({(origin, task): len(stage.sends) for origin in stage.waits})
        for key, stage in self._stages.items():  # first to the task that has the most others to pass values on to
            stage.sends = dict(sorted(stage.sends.items(), key=lambda item: -onward[key, item[0]]))
        return dict(stages)

    # When and where each op runs

    def _stage(self, key: StageKey) -> Stage:
        return self._stages.setdefault(key, Stage(key))

    def _schedule(self, op: Operation) -> None:
        flow = self._flow
        if op.type == "Placeholder" and op.outputs[0] not in flow.fed and rows_behind(op) is None:
            raise not_fed(op)
        for member in flow.members[op]:
            if reason := member._attrs.get(REASON):
                raise UnimplementedError(None, member, member._blame(reason))
        marks = [self._marks[other] for other in flow.earlier(op)]
        if op.type in _INERT or op._definition.aliases_input or is_resource(op):
            self._marks[op] = _highest(marks)
            return
        sources = flow.sources[op].values()
        marks += [self._marks_of(source) for source in sources]
        marks += map(self._marks_of, flow.found_by(op))  # writes keep their order
        is_plain = not (op._bodies or _must_run([op]))
        is_shape_query = op._definition.ignores_elements and not refs(op)
        if is_plain and (is_shape_query or all(map(self._is_light, sources))):
            self._light.add(op)
        # Even levels are kept for what is quick, so that a task passes values on before it starts its own work.
        # An op without a home counts as being on a task of its own, for the same reason.
        home, waits = self._home(op), _highest(marks)
        level = max((at if other == home else (at | 1) + 1 for other, at in waits.items()), default=0)
        if op not in self._light and op.type != "IdentityN":
            level |= 1
        self._marks[op], self._at[op] = {home: level}, (self._host(home), level)
        for other, at in waits.items():
            self._connect((self._host(other), at), self._at[op])

    def _is_light(self, source: Source) -> bool:
        return isinstance(source, Tensor) and (source.op.type == "Const" or source.op in self._light)

    def _marks_of(self, source: Source) -> _Marks:
        if isinstance(source, Tensor):
            return {self._homes[source.op]: 0} if self._is_shard(source) else {}
        writer = self._flow.writer(source)
        return self._marks[writer] if writer else {self._homes[source.variable]: 0}

    def _is_shard(self, tensor: Tensor) -> bool:
        return tensor not in self._flow.fed and rows_behind(tensor.op) is not None

    def _home(self, op: Operation) -> str:
        ties = {self._homes[variable] for variable in self._flow.pins[op]}
        ties |= {CLIENT for member in self._flow.members[op] if needs_client(member)}
        if len(hosts := sorted(set(map(self._host, ties)))) > 1:
            complaint = f"would have to run on both {hosts[0]} and {hosts[1]}"
            hint = (
                "A cond or a loop runs whole on one task, which must hold the variables that it changes. "
                "If it calls Python, or reads input or files, it runs on the client."
            )
            raise UnimplementedError(None, op, op._blame(complaint, hint))
        return max(ties, default=self._homes[op])

    def _connect(self, origin: StageKey, key: StageKey, *names: str) -> None:
        """Have the stage `key` wait for `origin`, and get these values from it."""
        if origin[0] != key[0]:
            self._stage(origin).sends.setdefault(key[0], set()).update(names)
            self._stage(key).waits.add(origin)

    # What each stage holds

    def _include(self, op: Operation, key: StageKey) -> None:
        stage, flow = self._stage(key), self._flow
        if op.name in stage.records:
            return
        names, in_place = {}, flow.sources[op] if op._bodies else refs(op)
        for x, source in flow.sources[op].items():
            names[x] = self._bring(source, key, flow.pins[op] if x in in_place else ())
        versions = [source for source in flow.sources[op].values() if isinstance(source, Version)]
        after = [name for version in versions + flow.found_by(op) for name in self._writer_in(key, version)]
        for member in flow.members[op]:
            stage.records[member.name] = record_of(member, flow.places[member], names, after if member is op else None)
        if op in self._targets:
            stage.targets.append(op.name)
            if outputs := [x.name for x in flow.outputs(op)]:  # the effects in a body happen only for their sake
                name = f"{op.name}@done"
                stage.records[name] = Record(name, "NoOp", flow.places[op] + 0.5, outputs, (), {}, ())
                stage.targets.append(name)

    def _writer_in(self, key: StageKey, version: Version) -> list[str]:
        writer = self._flow.writer(version)
        return [writer.name] if writer and self._at[writer] == key else []

    def _bring(self, source: Source, key: StageKey, pins: Collection[Operation]) -> str:
        """Make a value available to the ops of a stage, and give its name."""
        if isinstance(source, Version) and (source.variable in pins or self._is_stored(source, key)):
            return self._copy(source.variable, key)
        if isinstance(source, Tensor) and source.op.type == "Const" and source not in self._flow.fed:
            return self._copy(source.op, key)
        origin, name, is_computed = self._make(source, key)
        if origin != key or not is_computed:
            self._stage(key).inputs[name] = (source if isinstance(source, Tensor) else source.variable.outputs[0]).dtype
            self._stage(origin).outputs.update([name] * is_computed)
            self._connect(origin, key, name)
        return name

    def _fetch(self, tensor: Tensor) -> str:
        origin, name, is_computed = self._make(self._flow.last(tensor), (CLIENT, 0))
        self._stage(origin).outputs.update([name] * is_computed)
        self.kept[origin[0]].add(name)
        return name

    def _make(self, source: Source, reader: StageKey) -> tuple[StageKey, str, bool]:
        """The stage in which a value arises, its name, and whether an op of that stage computes it."""
        if isinstance(source, Version):
            return *self._snapshot(source), True
        op = source.op
        if source in self._flow.fed or op.type == "Placeholder" or is_resource(op):
            origin = (self._homes.task_of(op), 0) if self._is_shard(source) else reader
            self.given[origin[0]].add(source)
            return origin, given_name(source), False
        if op.type == "Const":
            return reader, self._copy(op, reader), True
        origin = self._at[op]
        if op in self._light and origin[0] == reader[0]:
            origin = max(origin, reader)
        self._pending.append((op, origin))
        return origin, source.name, True

    def _snapshot(self, version: Version) -> tuple[StageKey, str]:
        """A copy of a variable, taken as soon as it has this value."""
        ((home, level),) = self._marks_of(version).items()
        key, variable = (self._host(home), level), version.variable
        after, name = self._writer_in(key, version), f"{variable.name}@{version.number}"
        number = self._flow.places[self._flow.writer(version) or variable]
        outputs = [(variable.outputs[0].dtype.base_dtype, None)]
        record = Record(name, "Snapshot", number + 0.5, [self._copy(variable, key)], after, {}, outputs)
        self._stage(key).records[name] = record
        return key, f"{name}:0"

    def _copy(self, op: Operation, key: StageKey) -> str:
        self._stage(key).records.setdefault(op.name, record_of(op, -1, {}, []))
        return op.outputs[0].name

    def _is_stored(self, version: Version, key: StageKey) -> bool:
        """Whether this stage finds that version in its own store when it starts, or writes it."""
        overwriter = self._flow.writer(version._replace(number=version.number + 1))
        return self._homes.task_of(version.variable) == key[0] and (not overwriter or key <= self._at[overwriter])


def _must_run(members: Iterable[Operation]) -> bool:
    return any(op._definition.has_effects or op._definition.writes for op in members)


def _highest(marks: Iterable[_Marks]) -> _Marks:
    highest: dict[str, int] = {}
    for mark in marks:
        for home, level in mark.items():
            highest[home] = max(level, highest.get(home, 0))
    return highest
