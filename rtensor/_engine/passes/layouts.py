"""Feeds that come by columns, as R's matrices do."""

import functools
from collections.abc import Sequence

from rtensor._engine.core.opdef import OpDef
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

#: To NumPy a view; to compiled code an array of its own, stored by rows.
_AS_STORED = OpDef("AsStored", ("x",), lambda x: x.dims[::-1], lambda xp, x: x.T)


def read_by_columns(graph: PlanGraph, feeds: Sequence[Value]) -> None:
    """Have compiled code read these feeds through strides, where it would copy them into rows at every step.

    The plan stays right if they come by rows later.
    """
    nodes, graph.nodes = graph.nodes, []
    transposed: dict[Value, Value] = {}

    def through_strides(feed: Value, reader: Node) -> Value:
        if feed not in transposed:
            add = functools.partial(Builder(graph, reader), dtype=feed.dtype)
            transposed[feed] = add("Transpose", add(_AS_STORED, feed), range(feed.static.rank or 0)[::-1])
        return transposed[feed]

    for node in nodes:
        node.inputs = [through_strides(value, node) if value in feeds else value for value in node.inputs]
        graph.nodes.append(node)


def is_view_of_feed(node: Node) -> bool:
    """Whether `read_by_columns` made it. It is no op of the user's, and copies nothing."""
    source = node.inputs[0].node if node.type == "Transpose" else node
    return source is not None and source.definition is _AS_STORED and source.op is node.op
