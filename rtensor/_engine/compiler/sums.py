"""Sums of many terms, such as the gradient of a weight that every step of an unrolled network uses."""

import functools

from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

_MOST_TERMS = 16


def chain_long_sums(graph: PlanGraph) -> None:
    """Add in pairs, in the same order. Loops can be cut between those, and compiling a long one takes far too long."""

    def replace(node: Node) -> list[Value] | None:
        if node.type != "AddN" or not node.is_checked or len(node.inputs) <= _MOST_TERMS:
            return None
        return [functools.reduce(functools.partial(Builder(graph, node), "AddV2"), node.inputs)]

    graph.rewrite(replace)
