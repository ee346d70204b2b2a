"""Spelling out in a GraphDef what only rtensor knows, so that TensorFlow runs it alike and rtensor reads it back."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._formats.graphs.op_types import CUT_TYPE, stored_type
from rtensor._formats.protos.messages import NodeDef


def respell(graph_def: Any, graph: Graph) -> None:
    inner = (node for function in graph_def.library.function for node in function.node_def)
    for node in [*graph_def.node, *inner]:
        _respell_dataset(node)
        op = graph._operations.get(node.name)
        if op is None or stored_type(op) != node.op:
            continue
        if op.type == "InitializedValue":
            _as_cond(graph_def, node, op)
        elif CUT_TYPE in op._attrs:
            node.op, node.attr["dtype"].type = "Placeholder", op.outputs[0].dtype._enum
    _drop_absent_companions(graph_def)
    _gate_updates(graph_def, graph)


def _respell_dataset(node: Any) -> None:
    if node.op == "PaddedBatchDatasetV2" and "output_types" in node.attr:
        node.attr["Toutput_types"].CopyFrom(node.attr["output_types"])
        node.attr["N"].i = len(node.attr["output_types"].list.type)
        del node.attr["output_types"]


def _drop_absent_companions(graph_def: Any) -> None:
    """An imported op may have been placed with a node that is now in a function, or has no op at all."""
    present = {f"loc:@{node.name}".encode() for node in graph_def.node}
    for node in graph_def.node:
        if "_class" in node.attr and not present.issuperset(node.attr["_class"].list.s):
            del node.attr["_class"]


def _gate_updates(graph_def: Any, graph: Graph) -> None:
    """Make an optimiser's updates wait for all their gradients. TensorFlow could otherwise let one read a new value."""
    steps: dict[Operation, list[Operation]] = {}
    for op in graph.get_operations():
        updates = [x for x in op.control_inputs if x._definition.is_optimizer_step and x._body is None]
        if len(updates) > 1:
            steps.setdefault(min(updates, key=lambda update: update._id), updates)
    positions = {node.name: position for position, node in enumerate(graph_def.node)}
    gates = {}
    for first, updates in steps.items():
        name, gradients = f"{first.name}/gate", [gradient for update in updates for gradient in _gradients(update)]
        if name not in graph._operations and all(gradient._id < first._id for gradient in gradients):
            gates[positions[first.name]] = NodeDef(
                name=name, op="NoOp", input=sorted({f"^{x.name}" for x in gradients})
            )
            for update in updates:
                graph_def.node[positions[update.name]].input.append(f"^{name}")
    for position in sorted(gates, reverse=True):
        graph_def.node.insert(position, gates[position])


def _gradients(update: Operation) -> list[Operation]:
    slots = update._definition.slots(len(update.inputs))
    return [x.op for slot, x in zip(slots, update.inputs, strict=True) if slot.name in ("grad", "delta")]


def _as_cond(graph_def: Any, node: Any, op: Operation) -> None:
    """A Merge of the variable if it has a value, and otherwise of its initial value."""
    variable, initial, *controls = node.input
    dtype, test = {"type": op.outputs[0].dtype._enum}, f"{node.name}/IsVariableInitialized"
    if test not in op.graph._operations:  # as it is in a graph that was imported
        graph_def.node.add(name=test, op="IsVariableInitialized", input=[variable], attr={"dtype": dtype})
    for op_type, source in (("RefSwitch", variable), ("Switch", initial)):
        graph_def.node.add(name=f"{node.name}/{op_type}", op=op_type, input=[source, test], attr={"T": dtype})
    node.op, node.input[:] = "Merge", [f"{node.name}/Switch", f"{node.name}/RefSwitch:1", *controls]
    node.attr["N"].i = 2
    node.attr.pop("_output_shapes", None)
