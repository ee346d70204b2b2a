"""Replacing ops that NumPy runs whole by the `decompose` of their records.

The parts fuse with their neighbours: a layer's bias, softmax and loss then take one pass over a row.
"""

from __future__ import annotations

from collections.abc import Callable

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import add_described
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import data_inputs


def decompose(graph: PlanGraph) -> None:
    def replace(node: Node) -> list[Value] | None:
        is_due = _can_decompose(node) and not node.definition.decomposes_only_on_gpu
        allowed = dtypes.COMPILED if node.definition.moves_data else dtypes.COMPILED_FLOAT
        return _add_parts(graph, node) if is_due and node.outputs[0].dtype in allowed else None

    graph.rewrite(replace)


def decompose_for_gpu(graph: PlanGraph, is_for_gpu: Callable[[Node], object]) -> None:
    """The ops that a CPU leaves to NumPy, which here would cost two transfers."""

    def replace(node: Node) -> list[Value] | None:
        is_due = _can_decompose(node) and node.definition.decomposes_only_on_gpu and is_for_gpu(node)
        return _add_parts(graph, node) if is_due and node.inputs[0].dtype in dtypes.COMPILED else None

    graph.rewrite(replace)


def _can_decompose(node: Node) -> bool:
    if not (node.definition.decompose and node.is_checked):
        return False
    return all(element_count(value.dims) for value in (data_inputs(node)[0], node.outputs[0]))


def _add_parts(graph: PlanGraph, node: Node) -> list[Value] | None:
    """Build the parts in a scratch graph, and copy them into the plan. An error in one names the node's op."""
    assert node.definition.decompose is not None
    with Graph().as_default() as scratch:
        arguments = add_described("Placeholder", [], [(value.dtype, None) for value in node.inputs])
        values = dict(zip(arguments.outputs, node.inputs, strict=True))
        for tensor, value in values.items():
            tensor._static = value.static
        results = node.definition.decompose(*arguments.outputs, **node.settings)
    if results is None:
        return None
    for op in scratch.get_operations()[1:]:
        inputs, definition = [values[x] for x in op.inputs], op._definition
        if op.type == "Const":
            outputs = [Value.constant(op._attrs["value"])]
        elif definition.aliases_input:
            outputs = inputs[:1]
        else:
            types = [y.dtype for y in op.outputs]
            outputs = graph.add(definition, inputs, definition.settings(op._attrs), types, node.op)
        values.update(zip(op.outputs, outputs, strict=True))
    return [values[y] for y in ([results] if isinstance(results, Tensor) else results)]
