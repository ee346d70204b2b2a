"""A stage as plain data that can be sent, and as a step that a task can run."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from rtensor._engine.core import dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import UnimplementedError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.opdef import REGISTRY, OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.origin import Origin
from rtensor._engine.core.static import Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import lists
from rtensor._engine.ops.shape_rules import scalar_shape
from rtensor._engine.runtime.planner import SessionState
from rtensor._engine.runtime.resources import OPAQUE, as_feeds, boxed
from rtensor._engine.runtime.step import Step

#: A task, and a level.
StageKey: TypeAlias = tuple[str, int]

#: A run takes and gives only arrays, so the list behind a TensorArray passes between stages inside one.
#: As ops on lists that tell nothing of the items, these keep the compiler from turning that list into a buffer.
_BOX = OpDef(
    "Box", ("list",), scalar_shape, lambda xp, items: boxed(items), (OPAQUE,), describe=lambda items: Static(()),
    self_checking=True,
)  # fmt: skip
_UNBOX = dataclasses.replace(_BOX, type="Unbox", kernel=lambda xp, box: box[()], outputs=(dtypes.variant,))


class Record(NamedTuple):
    """An op, with names in place of the tensors and ops that it refers to."""

    name: str
    type: str
    #: Its place in the order that the ops run in.
    number: float
    inputs: Sequence[str]
    control_inputs: Sequence[str]
    attrs: dict[str, Any]
    outputs: Sequence[tuple[DType, Dims]]
    origin: Origin | None = None
    #: The owner of the body that the op is in, and which of its bodies that is.
    within: tuple[str, int] | None = None
    #: The arguments and the results of each body that it owns.
    bodies: Sequence[tuple[Sequence[str], Mapping[int, str]]] = ()


@dataclasses.dataclass
class Stage:
    key: StageKey
    records: dict[str, Record] = dataclasses.field(default_factory=dict)
    #: The stages of other tasks that must be done first.
    waits: set[StageKey] = dataclasses.field(default_factory=set)
    inputs: dict[str, DType] = dataclasses.field(default_factory=dict)
    outputs: set[str] = dataclasses.field(default_factory=set)
    #: The ops to run for their own sake.
    targets: list[str] = dataclasses.field(default_factory=list)
    #: For each task that waits for this stage, the names of the values that it gets.
    sends: dict[str, set[str]] = dataclasses.field(default_factory=dict)


def given_name(tensor: Tensor) -> str:
    """The name of a value that comes from outside the run. The op itself may still run, for its other outputs."""
    return f"{tensor.name} given"


def record_of(op: Operation, number: int, names: Mapping[Tensor, str], after: Sequence[str] | None) -> Record:
    """`names` replace outer tensors. Outside a body, `after` replaces the control inputs."""
    body = op._body
    attrs = op._definition.settings(op._attrs) | {key: op._attrs[key] for key in ("index", "value") if key in op._attrs}
    if after is None:
        after = [other.name for other in op.control_inputs if other._body is not None]
    return Record(
        op.name, op.type, number, [names.get(x, x.name) for x in op.inputs], after, attrs,
        [(x.dtype, x._dims) for x in op.outputs], op._origin,
        None if body is None else (body.owner.name, body.owner._bodies.index(body)),
        [([x.name for x in b.arguments], {n: x.name for n, x in b.results.items()}) for b in op._bodies],
    )  # fmt: skip


class Copy(Operation):
    """An op in one stage. Its copies in other stages are equal to it, so that they all find its state in a store.

    Variables are equal across sessions too, for the sessions that share a server's store.
    """

    def __init__(self, graph: Graph, definition: OpDef, record: Record, session: str) -> None:
        super().__init__(graph, definition, record.name, (), dict(record.attrs))
        self._origin = record.origin
        self.session = None if self.type == "VariableV2" else session
        self._identity: Hashable = (self.name, self.session or record.outputs[0][0].name)
        self._hash = hash(self._identity)
        for index, (dtype, dims) in enumerate(record.outputs):
            self.outputs.append(Tensor(self, index, dtype))
            self.outputs[-1]._static = Static(dims)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Copy) and self._identity == other._identity

    def __hash__(self) -> int:
        return self._hash


class Part:
    """A stage, rebuilt as ops. It moves through the tiers like any other step."""

    def __init__(self, stage: Stage, session_state: SessionState, session: str) -> None:
        self.key, self.waits, self.sends = stage.key, sorted(stage.waits), stage.sends
        self._inputs, self._outputs = list(stage.inputs), sorted(stage.outputs)
        builder = _Builder(session)
        self._fed = [builder.entry(name, dtype.base_dtype) for name, dtype in stage.inputs.items()]
        builder.add_all(sorted(stage.records.values(), key=lambda record: record.number))
        fetches: list[Tensor | Operation] = [*map(builder.exit, self._outputs)]
        fetches += [builder.ops[name] for name in stage.targets]
        self.has_work = bool(fetches)
        self._step = Step(fetches, self._fed, session_state)

    def run(self, values: dict[str, Any]) -> None:
        """Add the outputs to `values`, which holds the inputs."""
        results = self._step.run(as_feeds([values[name] for name in self._inputs], self._fed))
        values.update(zip(self._outputs, results, strict=False))


class _Builder:
    def __init__(self, session: str) -> None:
        self._graph, self._session = Graph(), session
        self.ops: dict[str, Operation] = {}
        self._tensors: dict[str, Tensor] = {}
        # In place of what the ops with bodies refer to, but do not need in this run.
        self._unneeded = self._helper(REGISTRY["Placeholder"], [], dtypes.float32)

    def _add(self, definition: OpDef, record: Record) -> Operation:
        op = self.ops[record.name] = Copy(self._graph, definition, record, self._session)
        op._id = len(self.ops)
        return op

    def _helper(self, definition: OpDef, inputs: Sequence[Tensor], dtype: DType) -> Tensor:
        record = Record(f"@{len(self.ops)}", definition.type, 0, (), (), {}, [(dtype, None)])
        op = self._add(definition, record)
        op.inputs = tuple(inputs)
        return op.outputs[0]

    def entry(self, name: str, dtype: DType) -> Tensor:
        """The tensor to feed with this value."""
        is_list = dtype is dtypes.variant
        fed = self._helper(REGISTRY["Placeholder"], [], OPAQUE if is_list else dtype)
        self._tensors[name] = self._helper(_UNBOX, [fed], dtype) if is_list else fed
        return fed

    def exit(self, name: str) -> Tensor:
        """The tensor to fetch for this value."""
        tensor = self._tensors[name]
        return self._helper(_BOX, [tensor], OPAQUE) if tensor.dtype is dtypes.variant else tensor

    def _find(self, name: str) -> Tensor:
        return self._tensors.get(name, self._unneeded)

    def add_all(self, records: Sequence[Record]) -> None:
        for record in records:
            if (definition := REGISTRY.find(record.type)) is None:
                raise UnimplementedError(None, None, f"{record.type} '{record.name}' cannot run on a cluster.")
            adds_lists = record.type == "AddN" and record.outputs[0][0] is dtypes.variant
            op = self._add(lists.ADD if adds_lists else definition, record)
            op._bodies = tuple(Body(None) for _ in record.bodies)
            self._tensors |= {x.name: x for x in op.outputs}
        for record in records:
            op = self.ops[record.name]
            op.inputs = tuple(map(self._find, record.inputs))
            op.control_inputs = [self.ops[name] for name in record.control_inputs if name in self.ops]
            if record.within:
                op._body = self.ops[record.within[0]]._bodies[record.within[1]]
            for body, (arguments, results) in zip(op._bodies, record.bodies, strict=True):
                body.owner, body.arguments = op, list(map(self._find, arguments))
                body.results = {number: self._find(name) for number, name in results.items()}
