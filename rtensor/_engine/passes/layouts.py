"""How operands are stored: feeds that come by columns, as R's matrices do, and matrices that loops transpose."""

import functools
from collections.abc import Sequence

from rtensor._engine.core.opdef import OpDef
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

#: To NumPy a view; to compiled code an array of its own, stored by rows.
_AS_STORED = OpDef("AsStored", ("x",), lambda x: x.dims[::-1], lambda xp, x: x.T)
#: A product of fewer rows transposes its other operand and its result.
_ROWS_WORTH_A_COPY = 8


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


def transpose_before_loops(graph: PlanGraph) -> None:
    """Transpose once a matrix that every turn multiplies by with `transpose_b`, as a recurrent layer's gradient does.

    The compiled product needs the columns of its right operand side by side, and would copy it in each turn.
    """

    def hoist(loop: Node) -> None:
        if not loop.is_loop:
            return
        [body], carried = loop.bodies, loop.settings["carried"]
        captured = dict(zip(body.feeds[carried:], loop.inputs[1 + carried :], strict=True))
        for product in body.nodes:
            if product.type != "MatMul" or not (product.settings["transpose_b"] and product.is_checked):
                continue
            rows = (product.outputs[0].dims or [0])[0] or 0
            if product.inputs[1] in captured and rows >= _ROWS_WORTH_A_COPY:
                matrix = Builder(graph, product)("Transpose", captured[product.inputs[1]], [1, 0])
                loop.inputs.append(matrix)
                body.feeds.append(Value(matrix.dtype, matrix.static))
                product.inputs[1], product.settings = body.feeds[-1], {**product.settings, "transpose_b": False}

    graph.rewrite(hoist)
