"""Sums of many terms, such as the gradient of a weight that every step of an unrolled network uses."""

import functools

from rtensor.core.opdef import REGISTRY
from rtensor.passes.graph import Node, PlanGraph, Value

_MOST_TERMS = 16


def chain_long_sums(graph: PlanGraph) -> None:
    """Add in pairs, in the same order. Loops can be cut between those, and compiling a long one takes far too long."""

    def replace(node: Node) -> list[Value] | None:
        if node.type != "AddN" or not node.is_checked or len(node.inputs) <= _MOST_TERMS:
            return None

        def add(total: Value, term: Value) -> Value:
            return graph.add(REGISTRY["AddV2"], [total, term], {}, [total.dtype], node.op)[0]

        return [functools.reduce(add, node.inputs)]

    graph.rewrite(replace)
