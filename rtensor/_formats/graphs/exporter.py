"""Graphs as GraphDef, and operations as NodeDef."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import REASON, Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._formats.graphs import functions, portable
from rtensor._formats.graphs.nodes import COUNT_OFFSET
from rtensor._formats.graphs.op_types import CUT_TYPE, stored_type
from rtensor._formats.protos.messages import GRAPH_DEF_VERSION, AttrValue, GraphDef, NodeDef
from rtensor._formats.protos.model_messages import VariableDef
from rtensor._formats.protos.schema import SIZE_LIMIT
from rtensor._formats.protos.tensors import constant_tensor, shape_proto

#: Attrs that any op may have.
_COMMON = {
    "_class": attr.strings,
    "_gradient_op_type": attr.string,
    REASON: attr.string,
    CUT_TYPE: attr.string,
    "function": attr.object,
}

#: For each field of an AttrValue or of its list, the way there.
_ENCODERS: dict[str, Callable[[Any], Any]] = {
    "b": bool,
    "i": int,
    "f": float,
    "s": lambda text: text.encode() if isinstance(text, str) else bytes(text),
    "type": lambda dtype: dtype.base_dtype.as_datatype_enum,
    "shape": shape_proto,
    "tensor": lambda tensor: tensor,
    "func": lambda function: function,
}


def graph_def(graph: Graph, add_shapes: bool = False) -> Any:
    """The GraphDef of all operations, in order of creation. Those inside control flow are in its library."""
    operations = graph.get_operations()
    size = sum(_stored_size(op) for op in operations if op.type == "Const")
    if size > SIZE_LIMIT:
        raise ValueError(
            f"GraphDef cannot be larger than 2GB, but the constants of this graph take {size:,} bytes. "
            "Feed large arrays through a placeholder."
        )
    result = GraphDef(versions={"producer": GRAPH_DEF_VERSION})
    for definition in functions.definitions(operations, _fill_node):
        result.library.function.append(definition)
    for op in (op for op in operations if op._body is None):
        result.node.extend(functions.empty_records(op))
        node = _fill_node(result.node.add(), op)
        if op.control_inputs:  # TensorFlow sorts these in a graph, but not in a lone node
            waits = sorted(name for name in node.input if name.startswith("^"))
            node.input[-len(waits) :] = waits
        if add_shapes and op.outputs and op.type != "While":  # a While's node has more outputs than the op
            _fill_attr(node, "_output_shapes", attr.shapes, [tensor._dims for tensor in op.outputs])
    portable.respell(result, graph)
    if graph.seed is not None and result.node and (offset := graph._op_count - len(result.node)):
        result.node[-1].attr[COUNT_OFFSET].i = offset
    return result


def node_def(op: Operation) -> Any:
    return _fill_node(NodeDef(), op)


def variable_def(variable: Any, scope: str | None) -> Any:
    prefix = f"{scope}/" if scope else ""
    if not variable.name.startswith(prefix):
        return None
    part = variable._save_slice_info
    return VariableDef(
        save_slice_info_def=part and part._replace(full_name=part.full_name.removeprefix(prefix))._asdict(),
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
    node, declared = node_def(op), op._definition.attrs.get(name)
    attrs = node.attr
    if name not in attrs and declared is not None and declared.is_stored and not declared.is_required:
        _fill_attr(node, name, declared, declared.default)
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
        if isinstance(value, AttrValue):  # as a file had it, since no record declares it
            node.attr[name].CopyFrom(value)
        elif (declared := _declaration(op, name)).is_stored and not (declared.is_later and value == declared.default):
            is_array = isinstance(value, np.ndarray) and declared.field == "tensor"
            _fill_attr(
                node, name, declared, constant_tensor(value, op._attrs.get("spelled_out")) if is_array else value
            )
    if op.type == "IdentityN" and op._definition.gradient is not REGISTRY[op.type].gradient:
        node.attr["_gradient_op_type"].s = f"CustomGradient-{op._id}".encode()  # tells a reader that it lacks one
    return node


def _input_name(tensor: Tensor) -> str:
    return tensor.name if tensor.value_index else tensor.op.name


def _declaration(op: Operation, name: str) -> Attr:
    if declared := op._definition.all_attrs.get(name) or _COMMON.get(name):
        return declared
    raise TypeError(f"A GraphDef cannot hold the attr '{name}' of {op.type} '{op.name}': the op type has no such attr.")


def _fill_attr(node: Any, name: str, declared: Attr, value: Any) -> None:
    stored, field, encode = node.attr[name], declared.field, _ENCODERS[declared.field]
    if declared.is_list:
        stored.list.SetInParent()
        getattr(stored.list, field).extend(map(encode, value))
    elif field in ("shape", "tensor", "func"):
        getattr(stored, field).CopyFrom(encode(value))
    else:
        setattr(stored, field, encode(value))
