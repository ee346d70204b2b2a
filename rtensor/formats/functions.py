"""The bodies of If, Case and While as the functions of a GraphDef's library.

A function has no closure, so each outer tensor becomes an argument. A While gives back all that it takes, and carries
each record as a list that starts empty.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from rtensor.core import dtypes
from rtensor.core.body import Body
from rtensor.core.dtypes import DType
from rtensor.core.operation import Operation
from rtensor.core.tensor import Tensor
from rtensor.formats.messages import GraphDef, NameAttrList, NodeDef
from rtensor.formats.output_names import output_name
from rtensor.formats.tensors import shape_proto

_ROLES = {"If": ("then_branch", "else_branch"), "While": ("cond", "body")}
_ANY_SHAPE = {"value": {"tensor": {"dtype": dtypes.int32._enum, "tensor_shape": {}, "int_val": [-1]}}}


def _type(dtype: DType) -> dict[str, int]:
    return {"type": dtype.base_dtype._enum}


def _function_names(op: Operation) -> list[str]:
    roles = _ROLES.get(op.type) or [f"branch_{number}" for number in range(len(op._bodies))]
    return [f"{re.sub(r'[^A-Za-z0-9]', '_', op.name).lstrip('_')}_{role}_{op._id}" for role in roles]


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


def attrs_of(op: Operation) -> dict[str, Any]:
    """The attrs that an op's bodies add to its node."""
    if not op._bodies:
        return {}
    functions, types = [NameAttrList(name=name) for name in _function_names(op)], _dtypes(inputs_of(op))
    attrs = dict(zip(_ROLES[op.type], functions, strict=True)) if op.type in _ROLES else {"branches": functions}
    if op.type == "While":
        return attrs | {"T": types}
    attrs |= {"Tin": types[1:], "Tout": [x.dtype for x in op.outputs], "output_shapes": [x._dims for x in op.outputs]}
    return attrs | ({"Tcond": dtypes.bool} if op.type == "If" else {})


def definitions(op: Operation, fill_node: Callable[[Any, Operation], Any]) -> Iterator[Any]:
    """A FunctionDef for each body of an op."""
    for name, body in zip(_function_names(op), op._bodies, strict=True):
        yield _Function(name, body, fill_node).message


class _Function:
    def __init__(self, name: str, body: Body, fill_node: Callable[[Any, Operation], Any]) -> None:
        self.message = GraphDef().library.function.add(signature={"name": name, "is_stateful": True})
        owner = body.owner
        given = inputs_of(owner)[owner.type != "While" :]
        arguments = [f"argument_{number}" for number in range(len(given))]
        for argument, dtype in zip(arguments, _dtypes(given), strict=True):
            self.message.signature.input_arg.add(name=argument, **_type(dtype))
        self._names = dict(zip([*body.arguments, *given[len(body.arguments) :]], arguments, strict=True))
        for op in body.ops:
            self._add(op, fill_node)
        if owner.type != "While":
            for output in owner.outputs:
                result = body.results.get(output.value_index)
                self._give(self._absent(output) if result is None else self._name(result), output.dtype)
        elif body is owner._bodies[0]:
            self._give(self._name(body.results[0]), dtypes.bool)
        else:
            for number, (argument, dtype) in enumerate(zip(arguments, _dtypes(given), strict=True)):
                self._give(self._after_turn(body, number, argument), dtype)

    def _name(self, tensor: Tensor | str) -> str:
        if isinstance(tensor, str):
            return f"{tensor}:handle:0"
        return self._names.get(tensor) or f"{tensor.op.name}:{output_name(tensor)}"

    def _add(self, op: Operation, fill_node: Callable[[Any, Operation], Any]) -> None:
        if op.type == "_Arg":  # a node of its own, which others can wait for
            node = self.message.node_def.add(name=op.name, op="Identity", attr={"T": _type(op.outputs[0].dtype)})
            node.input.append(self._names[op.outputs[0]])
            self._names[op.outputs[0]] = f"{op.name}:output:0"
            return
        for node in empty_records(op):
            node.input[:] = [f"{name}:output:0" for name in node.input]
            self.message.node_def.append(node)
        node = fill_node(self.message.node_def.add(), op)
        waits = dict.fromkeys(f"^{other.name}" for other in op.control_inputs if other._body is op._body)
        node.input[:] = [*map(self._name, inputs_of(op)), *waits]
        node.attr.pop("_class", None)  # it may name a node outside

    def _give(self, name: str, dtype: DType) -> None:
        result = self.message.signature.output_arg.add(name=f"result_{len(self.message.ret)}", **_type(dtype))
        self.message.ret[result.name] = name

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
            return self._name(result)
        node = self.message.node_def.add(name=f"{body.owner.name}/record_{number}", op="TensorListPushBack")
        node.input[:], node.attr["element_dtype"].type = [argument, self._name(result)], result.dtype.base_dtype._enum
        return f"{node.name}:output_handle:0"
