"""A plan's own graph: pure data flow, in which a variable is a value that comes in and one that goes out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import SMALL, infer_values, shapes_in_run
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static


class Value:
    """An array in a run. Without a node, it is a feed, a variable's stored value, or a constant."""

    __slots__ = ("device", "dims", "dtype", "is_constant", "node", "static", "whole")

    def __init__(self, dtype: DType, static: Static, node: Node | None = None, device: Gpu | None = None) -> None:
        """`device` is where it is, if not on the host."""
        self.dtype, self.node, self.device = dtype, node, device
        self.describe(static)

    def describe(self, static: Static) -> None:
        """Set what is known of it. The passes ask for the parts so often that they are kept at hand."""
        self.static, self.dims, self.is_constant = static, static.dims, static.value is not None
        #: Its `View`, once there is one.
        self.whole: Any = None

    @classmethod
    def constant(cls, array: Array) -> Value:
        return cls(as_dtype(array.dtype), Static.of(array))

    @property
    def identity(self) -> Hashable:
        """Every literal is a constant of its own, so small constants are told apart by their contents."""
        array = self.static.value
        if array is None or array.size > SMALL or array.dtype.hasobject:
            return self
        return array.dtype.char, array.shape, array.tobytes()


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
    bodies: Sequence[PlanGraph] = ()
    #: The GPU in one of whose groups it is to run.
    device: Gpu | None = None
    #: Whether this loop is compiled only when it runs, and has shown its shapes.
    is_deferred: bool = False
    type: str = field(init=False)

    def __post_init__(self) -> None:
        self.type = self.definition.type

    @property
    def is_loop(self) -> bool:
        return self.type == "While"

    @property
    def may_share_memory(self) -> bool:
        """Whether NumPy's kernel may give an input, or a view of one."""
        return not self.definition.allocates or self.definition.makes_view

    def kind(self, dtypes: Iterable[DType]) -> Hashable | None:
        """Equal for pure nodes of one op, with these dtypes, of whose inputs the same is known.

        It is `None` if that is more than their shapes and small values.
        """
        key: list[Hashable] = [self.definition, *self.settings.values(), *[dtype._enum for dtype in dtypes]]
        for value in self.inputs:
            fact = value.identity if value.is_constant else value.dims
            if fact is value or value.static.partial is not None or type(value.static) is not Static:
                return None
            key.append(fact)
        return None if self.definition.has_effects else tuple(key)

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
        self._inferred: dict[Hashable, tuple[Sequence[Static], bool]] = {}

    def add(
        self,
        definition: OpDef,
        inputs: list[Value],
        settings: Mapping[str, Any],
        dtypes: Sequence[DType],
        op: Operation,
    ) -> list[Value]:
        """Append a node, and return its outputs with all that can be inferred about them."""
        node = Node(definition, inputs, settings, op)
        if definition.describe:
            described = definition.describe(*(value.static for value in inputs), **settings)
            return self.append(node, dtypes, described if isinstance(described, list) else [described])
        key = node.kind(dtypes)  # unrolled steps and equal layers ask the same again and again
        if (inferred := self._inferred.get(key)) is None:
            inferred = _infer(node, dtypes)
            if key is not None:
                self._inferred[key] = inferred
        outputs, node.is_checked = inferred
        return self.append(node, dtypes, outputs)

    def append(self, node: Node, dtypes: Sequence[DType], outputs: Sequence[Static]) -> list[Value]:
        node.outputs = [Value(dtype, static, node) for dtype, static in zip(dtypes, outputs, strict=True)]
        self.nodes.append(node)
        return node.outputs

    def all_nodes(self) -> Iterator[Node]:
        """The nodes, and those in their bodies."""
        for node in self.nodes:
            yield node
            for body in node.bodies:
                yield from body.all_nodes()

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
            if replaced and not replaced.keys().isdisjoint(node.inputs):
                node.inputs = [replaced.get(value, value) for value in node.inputs]
            if (values := rule(node)) is None:
                self.nodes.append(node)
            else:
                replaced.update(zip(node.outputs, values, strict=True))
        self.replace_exits(replaced)

    def replace_exits(self, replaced: Mapping[Value, Value]) -> None:
        if not replaced:
            return
        self.results = [value and replaced.get(value, value) for value in self.results]
        self.writes = {variable: replaced.get(value, value) for variable, value in self.writes.items()}
        self.kept = [replaced.get(value, value) for value in self.kept]


def _infer(node: Node, dtypes: Sequence[DType]) -> tuple[Sequence[Static], bool]:
    """What is known of the outputs, and whether the node `is_checked`."""
    definition, known = node.definition, [value.static for value in node.inputs]
    try:
        shapes = shapes_in_run(definition, known, node.settings, dtypes)
        outputs = infer_values(definition, known, node.settings, shapes, dtypes)
    except Refusal:
        return [Static(None) for _ in dtypes], False  # the run raises it, after whatever is due before
    pairs = zip(definition.slots(len(known)), node.inputs, strict=True)
    return outputs, all(is_known(x.dims) and (x.is_constant or not slot.decides_shape) for slot, x in pairs)
