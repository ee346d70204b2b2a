"""Common subexpression elimination."""

from collections.abc import Hashable

from rtensor._engine.passes.graph import Node, PlanGraph, Value


def merge_duplicates(graph: PlanGraph) -> None:
    """Compute equal expressions once. Gradients repeat a good deal of the forward pass, and of each other."""
    first: dict[Hashable, Node] = {}

    def reuse(node: Node) -> list[Value] | None:
        if node.definition.has_effects:
            return None
        key = (node.definition, *[x.identity if x.is_constant else x for x in node.inputs], *node.settings.values())
        original = first.setdefault(key, node)
        return None if original is node else original.outputs

    graph.rewrite(reuse)
