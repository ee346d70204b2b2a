"""A plan's own graph: pure data flow, in which a variable is a value that comes in and one that goes out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.core.dims import Dims, is_known
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import infer_values, shapes_in_run
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static


@dataclass(eq=False, slots=True)
class Value:
    """An array in a run. Without a node, it is a feed, a variable's stored value, or a constant."""

    dtype: DType
    static: Static
    node: Node | None = None
    #: Where it is, if not on the host.
    device: Gpu | None = None

    @classmethod
    def constant(cls, array: Array) -> Value:
        return cls(as_dtype(array.dtype), Static.of(array))

    @property
    def dims(self) -> Dims:
        return self.static.dims

    @property
    def is_constant(self) -> bool:
        return self.static.value is not None


@dataclass(eq=False, slots=True)
class Node:
    definition: OpDef
    inputs: list[Value]
    settings: Mapping[str, Any]
    #: The user's op that an error here is blamed on.
    op: Operation
    #: Whether the shape rule has passed everything that it would see in a run.
    is_checked: bool = False
    outputs: list[Value] = field(default_factory=list)
    #: The branches of an If or a Case, or the body of a While. `passes/bodies.py` says how they are wired.
    bodies: list[PlanGraph] = field(default_factory=list)
    #: The GPU in one of whose groups it is to run.
    device: Gpu | None = None
    #: Whether this loop is compiled only when it runs, and has shown its shapes.
    is_deferred: bool = False

    @property
    def type(self) -> str:
        return self.definition.type

    @property
    def is_loop(self) -> bool:
        return self.type == "While"

    @property
    def may_share_memory(self) -> bool:
        """Whether NumPy's kernel may give an input, or a view of one."""
        return not self.definition.allocates or self.definition.makes_view

    def with_inner(self) -> Iterator[Node]:
        """This node, and those in its bodies."""
        yield self
        for body in self.bodies:
            yield from body.all_nodes()

    def effects(self) -> list[OpDef]:
        """The records of the ops with effects that this node runs. Control flow has none of its own."""
        return [node.definition for node in self.with_inner() if node.definition.has_effects and not node.bodies]


class Read(NamedTuple):
    """A variable's value, or an op's own state, from before the run. The plan holds while it has this shape."""

    variable: Operation
    value: Value
    #: What to use if the session holds no value. Without one, that is an error.
    fallback: Array | Unset | None
    #: Whether it comes from the snapshot that the plan is given, and not from the store.
    from_snapshot: bool = False


class PlanGraph:
    """Nodes, in an order in which they can run, between what a run takes in and what it gives out."""

    def __init__(self, feeds: list[Value]) -> None:
        self.feeds = feeds
        self.reads: list[Read] = []
        self.nodes: list[Node] = []
        #: One per fetch; `None` for an op.
        self.results: list[Value | None] = []
        #: The last value of each variable that the run changes.
        self.writes: dict[Operation, Value] = {}
        #: Outputs of ops that were asked to run, although nothing may read them: they can still fail.
        self.kept: list[Value] = []
        #: The changes to a few rows of variables that the run makes in place when it commits. Each is a `Patch`.
        self.patches: list[Value] = []
        #: The compiled group that overwrites variables. Its kernel takes the run's transaction, and commits it.
        self.committer: Node | None = None

    def add(
        self,
        definition: OpDef,
        inputs: list[Value],
        settings: Mapping[str, Any],
        dtypes: Sequence[DType],
        op: Operation,
    ) -> list[Value]:
        """Append a node, and return its outputs with all that can be inferred about them."""
        node, known = Node(definition, inputs, settings, op), [value.static for value in inputs]
        if definition.describe:
            described = definition.describe(*known, **settings)
            return self.append(node, dtypes, described if isinstance(described, list) else [described])
        try:
            shapes = shapes_in_run(definition, known, settings, dtypes)
            outputs = infer_values(definition, known, settings, shapes, dtypes)
        except Refusal:
            outputs = [Static(None) for _ in dtypes]  # the run raises it, after whatever is due before
        else:
            node.is_checked = all(
                is_known(value.dims) and (value.is_constant or not slot.decides_shape)
                for slot, value in zip(definition.slots(len(inputs)), inputs, strict=True)
            )
        return self.append(node, dtypes, outputs)

    def append(self, node: Node, dtypes: Sequence[DType], outputs: Sequence[Static]) -> list[Value]:
        node.outputs = [Value(dtype, static, node) for dtype, static in zip(dtypes, outputs, strict=True)]
        self.nodes.append(node)
        return node.outputs

    def all_nodes(self) -> Iterator[Node]:
        """The nodes, and those in their bodies."""
        for node in self.nodes:
            yield from node.with_inner()

    def exits(self) -> Iterator[Value]:
        """The values that the run exists to compute."""
        yield from (value for value in self.results if value is not None)
        yield from self.writes.values()
        yield from self.kept

    def rewrite(self, rule: Callable[[Node], Sequence[Value] | None]) -> None:
        """Offer each node to `rule`, which may `add` nodes and return values to use in place of the node's outputs."""
        nodes, self.nodes = self.nodes, []
        replaced: dict[Value, Value] = {}
        for node in nodes:
            node.inputs = [replaced.get(value, value) for value in node.inputs]
            if (values := rule(node)) is None:
                self.nodes.append(node)
            else:
                replaced.update(zip(node.outputs, values, strict=True))
        self.replace_exits(replaced)

    def replace_exits(self, replaced: Mapping[Value, Value]) -> None:
        self.results = [value and replaced.get(value, value) for value in self.results]
        self.writes = {variable: replaced.get(value, value) for variable, value in self.writes.items()}
        self.kept = [replaced.get(value, value) for value in self.kept]
