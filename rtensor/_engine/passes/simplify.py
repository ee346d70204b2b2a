"""Local rewrites. Each gives exactly the same values: none regroups arithmetic or assumes that a number is finite."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rtensor._engine.core.dims import element_count, is_known
from rtensor._engine.ops.shape_rules import broadcast
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import known_dims


def simplify(graph: PlanGraph) -> None:
    """Remove the work that known shapes make idle, most of it from gradients, and prepare the rest for fusing."""

    def apply_rules(node: Node) -> list[Value] | None:
        if not node.is_checked or len(node.outputs) != 1 or not is_known(node.outputs[0].dims):
            return None
        _read_through_broadcasts(node)
        value = _RULES.get(node.type, _idle_rearrangement)(Builder(graph, node), node)
        return [value] if value else None

    graph.rewrite(apply_rules)


def _is_scalar(value: Value, number: int) -> bool:
    """Whether `value` is a real constant that holds `number` throughout."""
    array = value.static.value
    if array is None or value.dtype.is_complex or (array.size and array.flat[0] != number):
        return False
    return bool(np.all(array == number))


def _read_through_broadcasts(node: Node) -> None:
    """An elementwise op can stretch an operand itself, so long as the others keep the result's shape."""
    if node.definition.scalar and node.definition.self_checking:
        for index, value in enumerate(node.inputs):
            if value.node and value.node.type == "BroadcastTo" and value.node.is_checked:
                inputs = [*node.inputs[:index], value.node.inputs[0], *node.inputs[index + 1 :]]
                if broadcast(*(other.dims for other in inputs)) == node.outputs[0].dims:
                    node.inputs = inputs


def _idle_rearrangement(add: Builder, node: Node) -> Value | None:
    """A reduction, broadcast or tiling that keeps the number of elements is a reshape; and one reshape is enough."""
    if not (node.definition.reshapes or node.definition.reduction or node.type in ("BroadcastTo", "Tile")):
        return None
    source, dims = node.inputs[0], known_dims(node.outputs[0])
    if element_count(source.dims) != element_count(dims):
        return None
    if source.node and source.node.definition.reshapes and source.node.is_checked:
        source = source.node.inputs[0]
    return add.reshape(source, *dims)


def _fill_as_broadcast(add: Builder, node: Node) -> Value | None:
    """A broadcast scalar need never be written out."""
    result = node.outputs[0]
    if result.dtype._numpy.hasobject:
        return None
    return add("BroadcastTo", node.inputs[1] if node.type == "Fill" else add.number(0), result.dims)


def _times_one(add: Builder, node: Node) -> Value | None:
    """Every backward pass starts by multiplying by 1."""
    for factor, other in (node.inputs, node.inputs[::-1]):
        if other.dims == node.outputs[0].dims and _is_scalar(factor, 1):
            return other
    return None


def _power_of_two(add: Builder, node: Node) -> Value | None:
    """`x ** 2` is how most scripts square, and a power costs many times a product. Its gradient has `x ** 1`."""
    if node.inputs[0].dims != node.outputs[0].dims:
        return None
    base, exponent = node.inputs
    if _is_scalar(exponent, 2):
        return add("Square", base)
    return base if _is_scalar(exponent, 1) else None


def _select_as_broadcast(add: Builder, node: Node) -> Value | None:
    """With its condition lined up as NumPy would have it, Select is elementwise."""
    condition, yes, no = node.inputs
    later_axes = len(known_dims(yes)) - len(known_dims(condition))
    return add("SelectV2", add.reshape(condition, *known_dims(condition), *[1] * later_axes), yes, no)


def _checked_assignment(add: Builder, node: Node) -> Value | None:
    """Once the shapes are known to agree, the new value is all there is to it."""
    return node.inputs[1]


#: By the type of the node. `_idle_rearrangement` is for all others.
_RULES: dict[str, Callable[[Builder, Node], Value | None]] = {
    "Fill": _fill_as_broadcast,
    "ZerosLike": _fill_as_broadcast,
    "Mul": _times_one,
    "Pow": _power_of_two,
    "Select": _select_as_broadcast,
    "Assign": _checked_assignment,
}
