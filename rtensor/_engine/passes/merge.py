"""Common subexpression elimination."""

from collections.abc import Hashable

from rtensor._engine.core.inference import SMALL
from rtensor._engine.passes.graph import Node, PlanGraph, Value


def merge_duplicates(graph: PlanGraph) -> None:
    """Compute equal expressions once. Gradients repeat a good deal of the forward pass, and of each other."""
    first: dict[Hashable, Node] = {}

    def reuse(node: Node) -> list[Value] | None:
        if node.definition.has_effects:
            return None
        key = (node.definition, *map(_identity, node.inputs), *node.settings.values())
        original = first.setdefault(key, node)
        return None if original is node else original.outputs

    graph.rewrite(reuse)


def _identity(value: Value) -> Hashable:
    """Every literal is a constant of its own, so small constants are told apart by their contents."""
    array = value.static.value
    if array is None or array.size > SMALL or array.dtype.hasobject:
        return value
    return array.dtype.char, array.shape, array.tobytes()
