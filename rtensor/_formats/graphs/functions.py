"""The bodies of If, Case and While, and the functions of datasets, as the functions of a GraphDef's library.

A function has no closure, so each outer tensor becomes an argument. A While gives back all that it takes, and carries
each record as a list that starts empty.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from rtensor._engine.core import dtypes
from rtensor._engine.core.body import Body
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import needed_ops
from rtensor._formats.protos.messages import GraphDef, NameAttrList, NodeDef
from rtensor._formats.protos.tensors import shape_proto

#: Makes a NodeDef of an op, given what the names of its functions start with.
FillNode: TypeAlias = Callable[[Any, Operation, str], Any]

_ANY_SHAPE = {"value": {"tensor": {"dtype": dtypes.int32._enum, "tensor_shape": {}, "int_val": [-1]}}}


def _type(dtype: DType) -> dict[str, int]:
    return {"type": dtype.base_dtype._enum}


def _function_names(op: Operation, prefix: str) -> dict[str, str]:
    """By role. The ops in a dataset's function have names and numbers of their own, so `prefix` tells them apart."""
    roles = function_attrs(op._definition) or [f"branch_{number}" for number in range(len(op._bodies))]
    return {role: f"{prefix}{re.sub(r'[^A-Za-z0-9]', '_', op.name).lstrip('_')}_{role}_{op._id}" for role in roles}


def _calls_function(op: Operation) -> bool:
    return not op._bodies and bool(function_attrs(op._definition))


def function_attrs(definition: OpDef) -> list[str]:
    """The attrs that each name one function."""
    return [name for name, declared in definition.attrs.items() if declared.type_name == "func"]


def _output_name(tensor: Tensor) -> str:
    """Inside a function, a tensor goes by the name of its output and its place in that."""
    starts = tensor.op._definition.output_starts(tensor.op._attrs)
    name = [name for name, start in starts.items() if start <= tensor.value_index][-1]
    return f"{name}:{tensor.value_index - starts[name]}"


def _recorded(op: Operation) -> list[Tensor]:
    """The tensors of which a While keeps each turn's value."""
    return list(op._bodies[1].results.values())[len(op._bodies[1].arguments) :] if op.type == "While" else []


def _empty_record_name(op: Operation, number: int) -> str:
    name = f"{op.name}/empty_record_{number}"
    while name in op.graph._operations:  # as it is in a graph that was imported
        name += "_"
    return name


def empty_records(op: Operation) -> Iterator[Any]:
    """The nodes that make the lists which a While fills."""
    for number, tensor in enumerate(_recorded(op)):
        name = _empty_record_name(op, number)
        yield NodeDef(name=f"{name}/any", op="Const", attr={"dtype": _type(dtypes.int32), **_ANY_SHAPE})
        attrs = {"element_dtype": _type(tensor.dtype), "shape_type": _type(dtypes.int32)}
        yield NodeDef(name=name, op="EmptyTensorList", input=[f"{name}/any"] * 2, attr=attrs)


def inputs_of(op: Operation) -> list[Tensor | str]:
    """The inputs of an op's node. A name is that of an empty record."""
    count = len(op._bodies[0].arguments) if op._bodies else 0
    records = [_empty_record_name(op, number) for number in range(len(_recorded(op)))]
    return [*op.inputs[:count], *records, *op.inputs[count:]]


def _dtypes(inputs: list[Tensor | str]) -> list[DType]:
    return [dtypes.variant if isinstance(x, str) else x.dtype.base_dtype for x in inputs]


def attrs_of(op: Operation, prefix: str) -> dict[str, Any]:
    """The attrs that an op's bodies, or its function, add to its node."""
    if not (op._bodies or _calls_function(op)):
        return {}
    attrs: dict[str, Any] = {role: NameAttrList(name=name) for role, name in _function_names(op, prefix).items()}
    if not op._bodies:
        return attrs | ({"Targuments": op._attrs.get("Targuments", ())} if op.inputs else {})
    given = inputs_of(op)
    types = _dtypes(given)
    if op.type == "While":
        variables = op._bodies[1].arguments
        shapes = [() if isinstance(x, str) else x._dims for x in [*variables, *given[len(variables) :]]]
        return attrs | {"T": types, "output_shapes": shapes}
    attrs = attrs | {"Tcond": dtypes.bool} if op.type == "If" else {"branches": list(attrs.values())}
    outputs = {"Tout": [x.dtype for x in op.outputs], "output_shapes": [x._dims for x in op.outputs]}
    return attrs | {"Tin": types[1:], **outputs}


def definitions(ops: Iterable[Operation], fill_node: FillNode) -> Iterator[Any]:
    """A FunctionDef for each body and each function of these ops, and of the ops in those functions."""
    pending = [(op, "") for op in ops]
    for op, prefix in pending:
        if op._bodies:
            for name, body in zip(_function_names(op, prefix).values(), op._bodies, strict=True):
                yield _BodyFunction(name, body, fill_node, prefix).message
        elif _calls_function(op):
            [name] = _function_names(op, prefix).values()
            called = op._attrs["function"]
            arguments, results = ([], [called]) if isinstance(called, Tensor) else called.ends
            inner = _with_bodies(needed_ops(results, set(arguments)), set(arguments))
            pending += [(each, f"{name}_") for each in inner]
            yield _dataset_function(name, arguments, results, [x for x in inner if x._body is None], fill_node)


def with_inner_ops(ops: Iterable[Operation]) -> list[Operation]:
    """These ops and those in their datasets' functions, which no graph lists."""
    found = list(ops)
    for op in found:
        found += getattr(op._attrs.get("function"), "ops", ())
    return found


def _with_bodies(ops: list[Operation], arguments: set[Tensor]) -> list[Operation]:
    """A run needs only some of a body, but a file has all of it, with all that it reads."""
    found, pending = set(ops), list(ops)
    while pending:
        op = pending.pop()
        sources = [x.op for x in op.inputs if x not in arguments] + op.control_inputs
        fresh = {*sources, *(inner for body in op._bodies for inner in body.ops)} - found
        found |= fresh
        pending += fresh
    return sorted(found, key=lambda op: (op._id, op.name))


def _dataset_function(
    name: str, arguments: list[Tensor], results: list[Tensor], ops: list[Operation], fill_node: FillNode
) -> Any:
    function = _Function(name, _dtypes([*arguments]), arguments, fill_node, f"{name}_")
    taken = Counter(op.name for op in ops)
    # It has copies of the graph's constants that it reads, whose names its own ops may have too.
    outer = (op for op in ops if op.graph._operations.get(op.name) is op)
    function.renamed = {op: f"{op.name}/outer" for op in outer if taken[op.name] > 1}
    for op in ops:
        function.add(op)
    for result in results:
        function.give(function.name_of(result), result.dtype)
    return function.message


class _Function:
    def __init__(
        self, name: str, types: list[DType], given: Sequence[Tensor | str], fill_node: FillNode, prefix: str
    ) -> None:
        self.message = GraphDef().library.function.add(signature={"name": name, "is_stateful": True})
        self.arguments = [f"argument_{number}" for number in range(len(given))]
        for argument, dtype in zip(self.arguments, types, strict=True):
            self.message.signature.input_arg.add(name=argument, **_type(dtype))
        self.renamed: dict[Operation, str] = {}
        self._names = dict(zip(given, self.arguments, strict=True))
        self._fill_node, self._prefix = fill_node, prefix

    def name_of(self, tensor: Tensor | str) -> str:
        if isinstance(tensor, str):
            return f"{tensor}:handle:0"
        return self._names.get(tensor) or f"{self.renamed.get(tensor.op, tensor.op.name)}:{_output_name(tensor)}"

    def add(self, op: Operation) -> None:
        if op.type == "_Arg":  # a node of its own, which others can wait for
            node = self.message.node_def.add(name=op.name, op="Identity", attr={"T": _type(op.outputs[0].dtype)})
            node.input.append(self._names[op.outputs[0]])
            self._names[op.outputs[0]] = f"{op.name}:output:0"
            return
        for node in empty_records(op):
            node.input[:] = [f"{name}:output:0" for name in node.input]
            self.message.node_def.append(node)
        node = self._fill_node(self.message.node_def.add(), op, self._prefix)
        waits = dict.fromkeys(f"^{other.name}" for other in op.control_inputs if other._body is op._body)
        node.name, node.input[:] = self.renamed.get(op, op.name), [*map(self.name_of, inputs_of(op)), *waits]
        node.attr.pop("_class", None)  # it may name a node outside

    def give(self, name: str, dtype: DType) -> None:
        result = self.message.signature.output_arg.add(name=f"result_{len(self.message.ret)}", **_type(dtype))
        self.message.ret[result.name] = name


class _BodyFunction(_Function):
    def __init__(self, name: str, body: Body, fill_node: FillNode, prefix: str) -> None:
        owner = body.owner
        given = inputs_of(owner)[owner.type != "While" :]
        super().__init__(name, _dtypes(given), [*body.arguments, *given[len(body.arguments) :]], fill_node, prefix)
        for op in body.ops:
            self.add(op)
        if owner.type != "While":
            for output in owner.outputs:
                result = body.results.get(output.value_index)
                self.give(self._absent(output) if result is None else self.name_of(result), output.dtype)
        elif body is owner._bodies[0]:
            self.give(self.name_of(body.results[0]), dtypes.bool)
        else:
            for number, (argument, dtype) in enumerate(zip(self.arguments, _dtypes(given), strict=True)):
                self.give(self._after_turn(body, number, argument), dtype)

    def _absent(self, output: Tensor) -> str:
        """A stand-in for what only another branch records."""
        attrs = {"dtype": _type(output.dtype), "shape": {"shape": shape_proto(output._dims)}}
        node = self.message.node_def.add(
            name=f"{output.op.name}/absent_{output.value_index}", op="FakeParam", attr=attrs
        )
        return f"{node.name}:output:0"

    def _after_turn(self, body: Body, number: int, argument: str) -> str:
        if number not in body.results:
            return argument
        result = body.results[number]
        if number < len(body.arguments):
            return self.name_of(result)
        node = self.message.node_def.add(name=f"{body.owner.name}/record_{number}", op="TensorListPushBack")
        node.input[:] = argument, self.name_of(result)
        node.attr["element_dtype"].type = result.dtype.base_dtype._enum
        return f"{node.name}:output_handle:0"
