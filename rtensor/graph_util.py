"""`tf.graph_util`: cutting down a GraphDef, and freezing its variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.opdef import REGISTRY
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.shape import TensorShape
from rtensor._formats.graphs.importer import import_graph_def
from rtensor._formats.graphs.nodes import source_name
from rtensor._formats.protos.schema import is_message
from rtensor._formats.protos.tensors import make_tensor_proto

__all__ = [
    "convert_variables_to_constants",
    "extract_sub_graph",
    "import_graph_def",
    "must_run_on_cpu",
    "remove_training_nodes",
    "tensor_shape_from_node_def_name",
]


def _current_type(node: Any) -> str | None:
    return REGISTRY.types_by_name.get(node.op)


def _is_variable(node: Any) -> bool:
    return _current_type(node) == "VariableV2"


def extract_sub_graph(graph_def: Any, dest_nodes: Iterable[str]) -> Any:
    """A GraphDef of these nodes, and of all that they read, wait for or are placed with."""
    if not is_message(graph_def, "GraphDef"):
        raise TypeError(f"graph_def must be a GraphDef proto, not a {type(graph_def).__name__}.")
    nodes = {node.name: node for node in graph_def.node}
    pending = list(_names(dest_nodes))
    for name in pending:
        if name not in nodes:
            raise AssertionError(f"{name} is not in graph. Name an op, without ':0'.")
    kept = set(pending)
    while pending:
        node = nodes[pending.pop()]
        fresh = {name for name in [*map(source_name, node.input), *_companions(node)] if name in nodes} - kept
        kept |= fresh
        pending += fresh
    return _with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))


def _names(names: Iterable[str] | None) -> Collection[str]:
    """A lone name counts as a list of one, which is how R passes that."""
    return dict.fromkeys(() if names is None else [names] if isinstance(names, str) else names)


def _companions(node: Any) -> list[str]:
    return (
        [group.decode().removeprefix("loc:@") for group in node.attr["_class"].list.s] if "_class" in node.attr else []
    )


def _with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    result = type(graph_def)(versions=graph_def.versions, library=graph_def.library)
    result.node.extend(nodes)
    return result


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Iterable[str],
    variable_names_whitelist: Iterable[str] | None = None,
    variable_names_blacklist: Iterable[str] | None = None,
) -> Any:
    """What the outputs need of a GraphDef, with a constant in place of each variable, of its value in `sess`."""
    result = extract_sub_graph(input_graph_def, output_node_names)
    allowed, barred = _names(variable_names_whitelist), _names(variable_names_blacklist)
    variables = [node for node in result.node if _is_variable(node) and node.name not in barred]
    variables = [node for node in variables if variable_names_whitelist is None or node.name in allowed]
    for node, value in zip(variables, sess.run([f"{node.name}:0" for node in variables]), strict=True):
        tensor = make_tensor_proto(np.asarray(value, object if isinstance(value, bytes) else None))
        _become(node, "Const", dtype={"type": tensor.dtype}, value={"tensor": tensor})
        del node.input[:]
        node.device = ""
    _read_as_values(result, {node.name: node.attr["dtype"].type for node in variables})
    return result


def _become(node: Any, op_type: str, **attrs: Any) -> None:
    node.op = op_type
    node.attr.clear()
    node.MergeFrom(type(node)(attr=attrs))


def _read_as_values(graph_def: Any, frozen: dict[str, int]) -> None:
    """Make the ops that took a reference or a handle to a variable take its value. `frozen` has their dtypes."""
    for node in list(graph_def.node):
        if not node.input or (number := frozen.get(source_name(node.input[0]))) is None:
            continue
        if node.op in ("Enter", "RefEnter", "Switch", "RefSwitch", "Identity"):
            node.op, node.attr["T"].type = node.op.removeprefix("Ref"), number
            frozen[node.name] = number
        elif _current_type(node) == "Snapshot":
            _become(node, "Identity", T={"type": number})
            frozen[node.name] = number
        elif node.op == "ResourceGather":
            index_type = node.attr["Tindices"].type
            _become(node, "Gather", Tparams={"type": number}, Tindices={"type": index_type})
        if "_output_shapes" in node.attr:
            del node.attr["_output_shapes"]


def remove_training_nodes(input_graph: Any, protected_nodes: Iterable[str] | None = None) -> Any:
    """A GraphDef without CheckNumerics, and without the Identity ops that take no part in control dependencies."""
    protected = _names(protected_nodes)
    checks = {node.name for node in input_graph.node if node.op == "CheckNumerics" and node.name not in protected}
    inputs = {
        node.name: [name for name in node.input if not (name.startswith("^") and name[1:] in checks)]
        for node in input_graph.node
    }
    ordering = {each for own, names in inputs.items() for name in names if name[0] == "^" for each in (own, name[1:])}
    bypassed = {
        node.name: node.input[0]
        for node in input_graph.node
        if node.name in checks or (node.op == "Identity" and node.name not in protected and node.name not in ordering)
    }
    result = _with_nodes(input_graph, (node for node in input_graph.node if node.name not in bypassed))
    for node in result.node:
        node.input[:] = [_first_kept(name, bypassed) for name in inputs[node.name]]
        if any(name in bypassed for name in _companions(node)):
            del node.attr["_class"]
    return result


def _first_kept(name: str, bypassed: dict[str, str]) -> str:
    """Where a chain of bypassed nodes starts. The chain is shortened for the next look."""
    chain: dict[str, None] = {}
    while (node := source_name(name)) in bypassed:
        if node in chain:
            raise ValueError(f"The graph has a cycle through '{node}'.")
        chain[node], name = None, bypassed[node]
    bypassed |= dict.fromkeys(chain, name)
    return name


def must_run_on_cpu(node: Any, pin_variables_on_cpu: bool = False) -> bool:
    """Whether TensorFlow keeps this op or NodeDef off a GPU."""
    node = node.node_def if isinstance(node, Operation) else node
    if _is_variable(node):
        return bool(pin_variables_on_cpu)
    attr = {"Const": "dtype", "DynamicStitch": "T", "ParallelDynamicStitch": "T", "Cast": "SrcT"}.get(node.op)
    dtype = node.attr[attr].type if attr else None
    return dtypes.int32 == dtype or (node.op == "Const" and dtypes.string == dtype)


def tensor_shape_from_node_def_name(graph: Graph, input_name: str) -> TensorShape:
    """The shape of the tensor that an input of a NodeDef names."""
    return graph.get_tensor_by_name(input_name if ":" in input_name else f"{input_name}:0").shape


declare_names(__name__)
