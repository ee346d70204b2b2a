"""Graphs as GraphDef, and operations as NodeDef."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._formats.graphs import functions, portable
from rtensor._formats.graphs.nodes import SHAPE_LISTS, SHAPES
from rtensor._formats.graphs.op_types import stored_type
from rtensor._formats.protos.messages import AttrValue, GraphDef, NameAttrList, NodeDef, TensorProto
from rtensor._formats.protos.model_messages import VariableDef
from rtensor._formats.protos.schema import SIZE_LIMIT
from rtensor._formats.protos.tensors import constant_tensor, shape_proto

_PRODUCER = 134  # TensorFlow 1.15's version of the format

#: Attrs that are the engine's own, and have no place in a file.
_PRIVATE = frozenset({"columns", "function", "input_dtypes", "output_dtypes", "spelled_out"})

#: For each Python type, the field of an AttrValue or of its list, and the way there. `bool` is an `int`, so it leads.
_FIELDS: tuple[tuple[Any, str, Callable[[Any], Any]], ...] = (
    (DType, "type", lambda dtype: dtype.base_dtype.as_datatype_enum),
    (bool | np.bool_, "b", bool),
    (int | np.integer, "i", int),
    (float | np.floating, "f", float),
    (str, "s", str.encode),
    (bytes, "s", bytes),
    (NameAttrList, "func", lambda function: function),
)


def graph_def(graph: Graph, add_shapes: bool = False) -> Any:
    """The GraphDef of all operations, in order of creation. Those inside control flow are in its library."""
    operations = graph.get_operations()
    size = sum(_stored_size(op) for op in operations if op.type == "Const")
    if size > SIZE_LIMIT:
        raise ValueError(
            f"GraphDef cannot be larger than 2GB, but the constants of this graph take {size:,} bytes. "
            "Feed large arrays through a placeholder."
        )
    result = GraphDef(versions={"producer": _PRODUCER})
    for definition in functions.definitions(operations, _fill_node):
        result.library.function.append(definition)
    for op in (op for op in operations if op._body is None):
        result.node.extend(functions.empty_records(op))
        node = _fill_node(result.node.add(), op)
        if op.control_inputs:  # TensorFlow sorts these in a graph, but not in a lone node
            waits = sorted(name for name in node.input if name.startswith("^"))
            node.input[-len(waits) :] = waits
        if add_shapes and op.outputs and op.type != "While":  # a While's node has more outputs than the op
            _fill_attr(node, "_output_shapes", [tensor._dims for tensor in op.outputs])
    portable.respell(result, graph)
    return result


def node_def(op: Operation) -> Any:
    return _fill_node(NodeDef(), op)


def variable_def(variable: Any, scope: str | None) -> Any:
    prefix = f"{scope}/" if scope else ""
    if not variable.name.startswith(prefix):
        return None
    return VariableDef(
        variable_name=variable.name.removeprefix(prefix),
        initializer_name=variable.initializer.name.removeprefix(prefix),
        snapshot_name=variable._snapshot.name.removeprefix(prefix),
        initial_value_name=variable.initial_value.name.removeprefix(prefix),
        trainable=bool(variable.trainable),
        synchronization=variable.synchronization.value,
        aggregation=variable.aggregation.value,
    )


def attr_value(op: Operation, name: str) -> Any:
    """An attr as TensorFlow's `get_attr` gives it, with shapes and tensors as messages."""
    attrs = node_def(op).attr
    if name not in attrs:
        raise ValueError(f"Operation '{op.name}' has no attr named '{name}'.")
    [(field, value)] = attrs[name].ListFields()
    if field.name != "list":
        return _plain(field.name, value)
    return [_plain(field.name, item) for field, items in value.ListFields() for item in items]


def _plain(field: str, value: Any) -> Any:
    return as_dtype(value) if field == "type" else value


def _stored_size(constant: Operation) -> int:
    items = constant._attrs["value"].ravel()[: constant._attrs.get("spelled_out")]
    return int(sum(map(len, items)) if items.dtype.hasobject else items.nbytes)


def _fill_node(node: Any, op: Operation, prefix: str = "") -> Any:
    node.name, node.op, node.device = op.name, stored_type(op), op.device
    node.input.extend(x if isinstance(x, str) else _input_name(x) for x in functions.inputs_of(op))
    node.input.extend(dict.fromkeys(f"^{other.name}" for other in op.control_inputs))
    for name, value in (op._attrs | functions.attrs_of(op, prefix)).items():
        if isinstance(value, np.ndarray):
            node.attr[name].tensor.CopyFrom(constant_tensor(value, op._attrs.get("spelled_out")))
        elif name not in _PRIVATE:
            _fill_attr(node, name, value)
    if op.type == "IdentityN" and op._definition.gradient is not REGISTRY[op.type].gradient:
        _fill_attr(node, "_gradient_op_type", f"CustomGradient-{op._id}")  # so that a reader knows that it lacks one
    return node


def _input_name(tensor: Tensor) -> str:
    return tensor.name if tensor.value_index else tensor.op.name


def _fill_attr(node: Any, name: str, value: Any) -> None:
    attr = node.attr[name]
    if isinstance(value, AttrValue):  # as an imported op that rtensor lacks had it
        attr.CopyFrom(value)
    elif name in SHAPES:
        attr.shape.CopyFrom(shape_proto(value))
    elif isinstance(value, TensorProto):
        attr.tensor.CopyFrom(value)
    elif isinstance(value, NameAttrList):
        attr.func.CopyFrom(value)
    elif not isinstance(value, list | tuple):
        setattr(attr, *_field_for(node, name, value))
    else:
        attr.list.SetInParent()
        for item in value:
            field, encoded = ("shape", shape_proto(item)) if name in SHAPE_LISTS else _field_for(node, name, item)
            getattr(attr.list, field).append(encoded)


def _field_for(node: Any, name: str, value: Any) -> tuple[str, Any]:
    for kinds, field, encode in _FIELDS:
        if isinstance(value, kinds):
            return field, encode(value)
    raise TypeError(f"A GraphDef cannot hold {value!r}, the attr '{name}' of {node.op} '{node.name}'.")
