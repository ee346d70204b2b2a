"""Making an op of each stored node."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeAlias

from rtensor._engine.control import owners
from rtensor._engine.core import dtypes
from rtensor._engine.core.body import encloses
from rtensor._engine.core.dims import are_compatible
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import ResourceExhaustedError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import const
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.runtime.resources import OPAQUE
from rtensor._formats.graphs import op_types
from rtensor._formats.graphs.budget import Budget
from rtensor._formats.graphs.nodes import Endpoint, Node, listed
from rtensor._formats.graphs.op_types import CUT_TYPE, Lacking
from rtensor._formats.graphs.plain_ops import OUTPUT_TYPES, plain_op

_MAKES_DATASET = re.compile(r"(?!Reduce)\w+Dataset(V\d)?")

#: Makes the op for a node of a type that needs more than its record, given the node's inputs and its name scope.
Maker: TypeAlias = Callable[["Builder", Node, list[Tensor], str], Operation]

IN_GRADIENT = (
    "belongs to the stored gradient of a loop, which rtensor cannot run. Build the gradient anew, with minimize or "
    "tf.gradients"
)


class _BadNode(ValueError):
    """It names its node already."""


@contextmanager
def blaming(node: Node) -> Iterator[None]:
    """Name the node in whatever goes wrong in building it.

    Shape rules trust the functions of `tf` with the kinds of attrs, which a file may get wrong in any way.
    """
    try:
        yield
    except (_BadNode, MemoryError, ResourceExhaustedError):
        raise
    except Exception as error:
        cause = f"It lacks {error}." if isinstance(error, KeyError) else str(error) or "Its inputs or attrs do not fit."
        raise _BadNode(f"Cannot import {node.op} '{node.name}'. {cause}") from error


class Builder:
    """Adds nodes to a graph, each after its sources. `names` gives the name that each is to have there."""

    def __init__(
        self,
        graph: Graph,
        nodes: Mapping[str, Node],
        names: dict[str, str],
        makers: Mapping[str, Maker],
        budget: Budget,
    ) -> None:
        self.graph, self.nodes, self.names, self.makers, self.budget = graph, nodes, names, makers, budget
        self.ops: dict[str, Operation] = {}
        #: What to use in place of some outputs of nodes, and of some nodes as control inputs.
        self.tensors: dict[Endpoint, Tensor] = {}
        self.controls: dict[str, Sequence[Operation]] = {}
        #: In a loop's function: the first value of each variable.
        self.starts: dict[Tensor, Tensor] = {}
        self.readers: dict[str, list[Node]] = defaultdict(list)
        for node in nodes.values():
            for name in dict.fromkeys(node.sources):
                self.readers[name].append(node)

    def tensor(self, endpoint: Endpoint) -> Tensor:
        """What to read for an output of a node, in the body that is open."""
        return self._within_reach(self.original(endpoint))

    def original(self, endpoint: Endpoint) -> Tensor:
        if endpoint in self.tensors:
            return self.tensors[endpoint]
        op = self.ops[endpoint.node]
        if endpoint.output >= len(op.outputs):
            raise ValueError(f"There is no tensor '{endpoint}': {op._why_no_more_outputs()}.")
        return op.outputs[endpoint.output]

    def _within_reach(self, tensor: Tensor) -> Tensor:
        """A stored gradient reads tensors in the branch of an earlier If, which then has to give them out."""
        while (body := tensor.op._body) and not encloses(body, self.graph._blocks.body):
            if tensor.op.type == "Const":
                return const(tensor.op._attrs["value"])
            given = next((number for number, result in body.results.items() if result is tensor), None)
            tensor = owners._record(body, tensor) if given is None else body.owner.outputs[given]
        return tensor

    def awaited(self, names: Iterable[str]) -> list[Operation]:
        """The ops to wait for in place of these nodes."""
        ops = (op for name in names for op in (self.controls[name] if name in self.controls else [self.ops[name]]))
        return list(map(self._awaitable, ops))

    def _awaitable(self, op: Operation) -> Operation:
        while op._body and not encloses(op._body, self.graph._blocks.body):
            op = identity(self._within_reach(op.outputs[0])).op if op.outputs else op._body.owner
        return op

    def scope(self, node: Node) -> str:
        """The name scope that gives an op the node's name, or one like it if the node is built again."""
        if self.names[node.name] in self.graph._operations:
            with self.graph.name_scope(None):
                self.names[node.name] = self.graph.unique_name(self.names[node.name])
        return f"{self.names[node.name]}/"

    def add(self, node: Node) -> Operation:
        inputs = list(map(self.tensor, node.inputs))
        with self.graph.device(node.device) if node.device else nullcontext():
            op = self._make(node, inputs)
        return self.finish(node, op)

    def alias(self, node: Node) -> None:
        """Let the readers of a node, such as a Switch, read its first input."""
        tensor = self.original(node.inputs[0])
        for number in (0, 1):
            self.tensors.setdefault(Endpoint(node.name, number), tensor)
        self.controls[node.name] = [tensor.op]

    def finish(self, node: Node, op: Operation) -> Operation:
        """Give `op` the place of the node, with its control inputs and what the file knows of its shapes."""
        if not all(isinstance(x.dtype, DType) for x in op.outputs):
            raise ValueError("The attr for the dtype of its output holds something else.")
        self.budget.take_outputs(len(op.outputs))
        op.control_inputs += dict.fromkeys(self.awaited(node.controls))
        groups = [str(group).removeprefix("loc:@") for group in listed(node.attrs.get("_class"))]
        if companions := [f"loc:@{self.names[name]}" for name in groups if name in self.names]:
            op._attrs["_class"] = tuple(companions)
        if node.op not in ("VarHandleOp", "TensorArrayV3") and not op._bodies:  # their outputs differ from the nodes'
            for tensor, dims in zip(op.outputs, listed(node.attrs.get("_output_shapes")), strict=False):
                if isinstance(dims, tuple) and are_compatible(tensor._dims, dims):
                    tensor.set_shape(dims)
        self.ops[node.name] = op
        return op

    def _make(self, node: Node, inputs: list[Tensor]) -> Operation:
        if CUT_TYPE in node.attrs:
            return self.cut(node, str(node.attrs[REASON]))
        try:
            with self.graph.name_scope(self.scope(node)) as scope:
                if node.op in self.makers:
                    return self.makers[node.op](self, node, inputs, scope)
                return self.make_plain(node, inputs, scope)
        except (Lacking, NotImplementedError) as lack:
            return self._stand_in(node, inputs, str(lack))
        except TypeError:
            if not any(REASON in x.op._attrs for x in inputs):  # whose dtypes are only guesses
                raise
            return self._stand_in(node, inputs, "takes the output of an op that rtensor lacks")

    def make_plain(self, node: Node, inputs: list[Tensor], scope: str) -> Operation:
        """The op, out of its record alone."""
        attrs = node.own_attrs(node.attrs)
        if node.op == "Identity":
            attrs.pop("T", None)  # the flow of a TensorArray is stored as a float, and is a list here
        elif attrs.get("T") is dtypes.float32 and any(x.dtype is dtypes.variant for x in inputs):
            return self.cut(node, IN_GRADIENT)
        count = self.graph.version
        op = plain_op(node, inputs, attrs, scope, self.budget)
        self.budget.take_outputs(self.graph.version - count)  # one node may be written out in many ops
        return op

    def cut(self, node: Node, reason: str, outputs: Sequence[DType] = ()) -> Operation:
        """A stand-in for each output of a node whose inputs have no counterpart here."""
        op_type, name, ops = str(node.attrs.get(CUT_TYPE, node.op)), self.scope(node)[:-1], []
        outputs = outputs or self._likely_outputs(node)
        self.budget.take_outputs(len(outputs))
        for number, dtype in enumerate(outputs):
            own = f"{name}/output_{number}" if number else name
            ops.append(op_types.stand_in(op_type, own, [], [dtype], {CUT_TYPE: op_type}, reason, {}))
            self.tensors.setdefault(Endpoint(node.name, number), ops[-1].outputs[0])
        return ops[0]

    def _stand_in(self, node: Node, inputs: Sequence[Tensor], reason: str) -> Operation:
        name, outputs = self.names[node.name], self._likely_outputs(node)
        lengths = node.output_lengths or op_types.unrecorded_outputs(node.op)
        if form := REGISTRY.form(node.op):
            starts = form.declared.output_starts(node.attrs)
            ends = [*starts.values(), len(outputs)][1:]
            lengths = {output: end - start for (output, start), end in zip(starts.items(), ends, strict=True)}
        return op_types.stand_in(node.op, name, inputs, outputs, node.own_attrs(()), reason, lengths)

    def _likely_outputs(self, node: Node) -> list[DType]:
        """A file does not list an op's outputs. Those that are read must exist, with the dtypes that readers want."""
        if _MAKES_DATASET.fullmatch(node.op):
            return [OPAQUE]
        candidates = (listed(node.attrs.get(name)) for name in OUTPUT_TYPES)
        stated = next((types for types in candidates if types and isinstance(types[0], DType)), (dtypes.float32,))
        found: dict[int, DType] = dict(enumerate(stated))
        for reader in self.readers[node.name]:
            for endpoint, wanted in zip(reader.inputs, _wanted_dtypes(reader), strict=False):
                if endpoint.node == node.name:
                    found[endpoint.output] = wanted or found.get(endpoint.output, stated[-1])
        form = REGISTRY.form(node.op)
        names = form.declared.output_names if form else op_types.unrecorded_outputs(node.op)
        count = max(max(found) + 1, len(names), len(listed(node.attrs.get("_output_shapes"))))
        return [found.get(number, stated[-1]) for number in range(count)]


def _wanted_dtypes(node: Node) -> list[DType | None]:
    form = REGISTRY.form(node.op)
    slots = form.declared.slots(len(node.inputs)) if form else ()
    types = [node.attrs.get(slot.type) if isinstance(slot.type, str) else slot.type for slot in slots]
    return [dtype if isinstance(dtype, DType) else None for dtype in types] + [None] * len(node.inputs)
