"""Building a stored graph, with its Switch, Merge, Enter and Exit nodes raised to If and While.

The nodes inside a cond or a loop wait until the Merge or the Exit that needs them comes up, which keeps its name as an
Identity. A Switch or an Enter needs no op, since a body reads outer tensors as they are. The stored gradient of a cond
becomes a second If, which reads records of the first.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from rtensor._engine.control import owners
from rtensor._engine.control.branches import predicate
from rtensor._engine.core import dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.runtime.resources import HANDLE, OPAQUE
from rtensor._formats.graphs.building import Builder, blaming
from rtensor._formats.graphs.frames import Branch, Frames, Place, kind
from rtensor._formats.graphs.nodes import Endpoint, Node

#: The type of a node that is no more than a name, for which the caller has a tensor.
UNBOUND = "_Unbound"


def build(builder: Builder, skipped: Collection[str] = ()) -> None:
    frames = Frames(builder.nodes, builder.readers)
    _Raiser(builder, frames).add_all((x for x in frames.order if x.op != UNBOUND and x.name not in skipped), 0)


class _Raiser:
    def __init__(self, builder: Builder, frames: Frames) -> None:
        self._builder, self._frames, self._nodes = builder, frames, builder.nodes
        self._positions = {node: position for position, node in enumerate(frames.order)}
        self._done: set[Node] = set()

    def add_all(self, nodes: Iterable[Node], depth: int) -> None:
        """Add the nodes at this depth to the body that is open, and with them what they need from deeper down."""
        for node in nodes:
            if len(self._frames.places[node.name]) == depth and node not in self._done:
                with blaming(node):
                    self._add(node)
                self._done.add(node)

    def _add(self, node: Node) -> None:
        builder, frames = self._builder, self._frames
        if node.name in frames.cut:
            outputs = [node.attrs.get("T", dtypes.float32), *[dtypes.int32] * (kind(node) == "Merge")]
            builder.ops[node.name] = builder.cut(node, frames.cut[node.name], outputs)
        elif kind(node) == "Merge":
            self._add_cond(node)
        elif kind(node) == "Exit":
            self._add_loop(frames.place_of(node.inputs[0]))
        elif kind(node) in ("Switch", "Enter") or self._passes_object_on(node):
            builder.alias(node)
        elif kind(node) in ("NextIteration", "LoopCond"):
            self._name(node, builder.tensor(node.inputs[0]))
        else:
            builder.add(node)
            if frames.is_pivot(node):
                builder.controls[node.name] = []

    def _passes_object_on(self, node: Node) -> bool:
        """Whether this is the Identity of a resource or a dataset."""
        if node.op != "Identity":
            return False
        return node.attrs.get("T") is HANDLE or self._builder.original(node.inputs[0]).dtype is OPAQUE

    def _name(self, node: Node, tensor: Tensor) -> None:
        """Make `tensor` the output of a node that only passes something on."""
        self._builder.finish(node, identity(tensor, self._builder.scope(node)).op)
        self._done.add(node)

    def _pending(self, ends: Iterable[Endpoint], depth: int) -> list[Node]:
        """The nodes deeper than `depth` that are yet to be built for these tensors. A loop counts as a whole."""
        found: set[Node] = set()
        names = [endpoint.node for endpoint in ends]
        while names:
            node = self._nodes[names.pop()]
            if node not in found and node not in self._done and len(self._frames.places[node.name]) > depth:
                found.add(node)
                names += node.sources
                if kind(node) == "Exit":
                    names += [other.name for other in self._frames.exits[self._frames.place_of(node.inputs[0])]]
        return sorted(found, key=self._positions.__getitem__)

    def _owner_name(self, node: Node, op_type: str) -> str:
        """A name scope for the If or While that stands behind a Merge or an Exit."""
        folder, slash, _ = self._builder.names[node.name].rpartition("/")
        with self._builder.graph.name_scope(None):
            return f"{self._builder.graph.unique_name(f'{folder}{slash}{op_type}')}/"

    # Conds

    def _add_cond(self, merge: Node) -> None:
        builder, frames = self._builder, self._frames
        depth = len(frames.places[merge.name])
        members = self._pending(merge.inputs, depth)
        inner = {node.name for node in members}
        readers = dict.fromkeys(reader for node in members for reader in builder.readers[node.name])
        merges = [merge, *(x for x in readers if x is not merge and self._is_sibling(x, depth, inner))]
        sources = dict.fromkeys(self._nodes[x.node] for node in [merge, *members] for x in node.inputs)
        switches = [node for node in sources if node.name not in inner and len(frames.places[node.name]) == depth]
        branch = frames.place_of(merge.inputs[0])[-1]
        assert isinstance(branch, Branch)
        test = next((node.inputs[1] for node in switches if frames.is_branching(node)), branch.predicate)
        selector = predicate(builder.tensor(test), f"The predicate of '{merge.name}'")
        if self._add_initialized_value(merge, selector, members):
            return
        bodies = [self._branch(branch._replace(holds=holds), members, merges, depth) for holds in (True, False)]
        op = owners.close_branches(selector, bodies, self._owner_name(merge, "If"))
        self._hoist_controls(op, switches)
        for node, output in zip(merges, op.outputs[:], strict=True):
            self._name(node, output)
            if any(Endpoint(node.name, 1) in reader.inputs for reader in builder.readers[node.name]):
                first = int(self._side(node, branch._replace(holds=False)) == node.inputs[0])
                builder.tensors[Endpoint(node.name, 1)] = apply("SelectV2", selector, first, 1 - first)

    def _is_sibling(self, node: Node, depth: int, inner: set[str]) -> bool:
        """Whether this is another Merge that the same nodes suffice for."""
        is_merge = kind(node) == "Merge" and len(self._frames.places[node.name]) == depth
        return is_merge and node.name not in self._frames.cut and inner.issuperset(node.sources)

    def _side(self, merge: Node, branch: Branch) -> Endpoint:
        return next(x for x in merge.inputs if self._frames.place_of(x)[-1] == branch)

    def _branch(self, branch: Branch, members: Sequence[Node], merges: Sequence[Node], depth: int) -> Body:
        body = owners.new_body()
        with owners.inside(body):
            self.add_all((node for node in members if self._frames.places[node.name][depth] == branch), depth + 1)
            owners.add_results(body, [self._builder.tensor(self._side(node, branch)) for node in merges])
        return body

    def _add_initialized_value(self, merge: Node, selector: Tensor, members: Sequence[Node]) -> bool:
        """TensorFlow spells `initialized_value` as a cond, of which one side reads a variable without a value."""
        test = selector.op
        while test.type == "Identity":
            test = test.inputs[0].op
        is_read = all(node.op in ("Identity", "ReadVariableOp") for node in members)
        if test.type != "IsVariableInitialized" or not is_read:
            return False
        sides = {}
        for endpoint in merge.inputs:
            holds = self._frames.place_of(endpoint)[-1][1]
            while (node := self._nodes[endpoint.node]) in members:
                endpoint = node.inputs[0]
            sides[holds] = self._builder.tensor(endpoint)
        if sides[True] is not test.inputs[0]:
            return False
        value = apply("InitializedValue", sides[True], sides[False], name=self._builder.scope(merge))
        self._builder.finish(merge, value.op)
        return True

    def _hoist_controls(self, owner: Operation, entries: Iterable[Node]) -> None:
        """What a Switch or an Enter waits for, the op that takes its place must."""
        awaited = self._builder.awaited(name for node in entries for name in node.controls)
        owner.control_inputs[:] = dict.fromkeys([*owner.control_inputs, *awaited])
        owner._lazy_controls = ()

    # Loops

    def _add_loop(self, place: Place) -> None:
        builder, nodes = self._builder, self._nodes
        merges, exits, depth = self._frames.variables[place], self._frames.exits[place], len(place)
        sides = [sorted(merge.inputs, key=lambda x: kind(nodes[x.node])) for merge in merges]
        entries, nexts = [nodes[entry.node] for entry, _ in sides], [following for _, following in sides]
        switches = {
            node: number
            for number, merge in enumerate(merges)
            for node in builder.readers[merge.name]
            if kind(node) == "Switch" and not self._frames.is_branching(node)
        }
        holds = nodes[exits[0].inputs[0].node].inputs[1]
        start = [convert(0), *(builder.tensor(entry.inputs[0]) for entry in entries)]
        self._done.update(merges, switches)

        def fill(ends: Sequence[Endpoint]) -> Body:
            body = owners.new_body()
            turn = owners.add_argument(body, dtypes.int32, (), "turn")
            for merge, first in zip(merges, start[1:], strict=True):
                argument = owners.add_argument(body, first.dtype, _invariant(merge), builder.scope(merge))
                builder.ops[merge.name] = argument.op
            for switch, number in switches.items():
                builder.tensors[Endpoint(switch.name, 1)] = body.arguments[number + 1]
                builder.controls[switch.name] = []
            members = self._pending(ends, depth - 1)
            entries.extend(
                node for node in members if kind(node) == "Enter" and self._frames.places[node.name] == place
            )
            with owners.inside(body):
                self.add_all(members, depth)
                body.results |= enumerate([*([turn + 1] if ends is nexts else []), *map(builder.tensor, ends)])
            self._done.difference_update(members)  # the condition and the body each need their own
            return body

        op = owners.close_loop(start, fill([holds]), fill(nexts), self._owner_name(exits[0], "While"))
        self._hoist_controls(op, entries)
        for node in exits:
            self._name(node, op.outputs[switches[nodes[node.inputs[0].node]] + 1])


def _invariant(merge: Node) -> Dims:
    """The shape that a loop's variable has in every turn, if the file says."""
    shapes: tuple[Dims, ...] = merge.attrs.get("_output_shapes") or (None,)
    return shapes[0]
