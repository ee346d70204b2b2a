"""Private members of TensorFlow's classes that libraries use. The engine's classes get them under the drop-in only."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._dropin.internals.callables import make_callable_from_options
from rtensor._dropin.internals.op_defs import as_message
from rtensor._engine.control.tensor_array import TensorArray
from rtensor._engine.core.device import DeviceSpec
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables.partitioned import PartitionedVariable
from rtensor._engine.variables.sharing import VariableStore
from rtensor._engine.variables.variable import Variable


def _apply_device_functions(graph: Graph, op: Any) -> None:
    """Give `op`, which may only look like an op, the device that the open blocks ask for."""
    for choice in reversed(graph._blocks.devices):
        if isinstance(choice, DeviceSpec):
            op._set_device(choice.make_merged_spec(DeviceSpec.from_string(_text(op.device))))
        else:
            op._set_device(choice(op))


def _text(device: Any) -> str:
    return device.to_string() if isinstance(device, DeviceSpec) else device or ""


def _set_device(op: Operation, device: Any) -> None:
    op.device = _text(device)


def _set_attr(op: Operation, attr_name: str, attr_value: Any) -> None:
    if attr_name != "_class":
        raise NotImplementedError(f"rtensor can change an op's colocation, but not its attr {attr_name}.")
    op._attrs.pop(attr_name, None)
    if groups := tuple(group.decode() for group in attr_value.list.s):
        op._attrs[attr_name] = groups


def _unfinalize(graph: Graph) -> None:
    graph._finalized = False


def _mark_used(self: Any) -> None:
    """Silence TensorFlow's warning of an unused result, which rtensor never gives."""


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value))


def _if_rank_known(convert: Callable[[Any], Any]) -> Callable[[Tensor], Any]:
    return lambda tensor: None if tensor._dims is None else convert(tensor._dims)


_MEMBERS: dict[type, dict[str, Any]] = {
    Graph: {
        "_apply_device_functions": _apply_device_functions,
        "_building_function": _alias("building_function"),
        "_c_graph": property(lambda graph: graph),
        "_container": property(lambda graph: graph._blocks.container),
        "_get_control_flow_context": lambda graph: graph._blocks.body,
        "_graph_key": property(lambda graph: f"grap-key-{id(graph)}/"),
        "_last_id": _alias("version"),
        "_name_stack": property(Graph.get_name_scope),
        "_nodes_by_name": _alias("_operations"),
        "_unsafe_unfinalize": _unfinalize,
    },
    Operation: {
        "_get_control_flow_context": lambda op: op._body,
        "_set_attr": _set_attr,
        "_set_device": _set_device,
        "mark_used": _mark_used,
        "op_def": property(lambda op: as_message(op._definition)),
    },
    Tensor: {
        "__nonzero__": Tensor.__bool__,
        "_as_tf_output": lambda tensor: tensor,
        "_rank": _if_rank_known(len),
        "_shape": _alias("shape"),
        "_shape_as_list": _if_rank_known(list),
        "_shape_tuple": _if_rank_known(tuple),
    },
    Variable: {
        "consumers": lambda variable: variable.op.outputs[0].consumers(),  # of its `handle`, which is itself
        "_constraint": _alias("constraint"),
        "_distribute_strategy": None,
        "_get_save_slice_info": lambda variable: variable._save_slice_info,
        "_handle": property(lambda variable: variable.handle),
        "_ref": lambda variable: variable._as_graph_element(),
        "_set_save_slice_info": lambda variable, info: setattr(variable, "_save_slice_info", info),
        "_in_graph_mode": property(lambda variable: variable.initializer is not None),
        "_initial_value": _alias("initial_value"),
        "_initializer_op": _alias("initializer"),
        "_trainable": _alias("trainable"),
        "_unique_id": property(lambda variable: f"{variable._shared_name}_{variable._number}"),
        "_variable": _alias("_reference"),
    },
    PartitionedVariable: {"_concat": PartitionedVariable._as_graph_element},
    VariableStore: {"_vars": _alias("_variables"), "get_variable": VariableStore.get},
    TensorArray: {"mark_used": _mark_used},
    TensorShape: {"_v2_behavior": False},
    Session: {
        "_graph": _alias("graph"),
        "_make_callable_from_options": make_callable_from_options,
    },
}


def add_private_members() -> None:
    """A member that the engine defines stays as it is."""
    for kind, members in _MEMBERS.items():
        for name in members.keys() - vars(kind).keys():
            setattr(kind, name, members[name])
