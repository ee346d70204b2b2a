"""A sequence of open length that a loop reads as `x[t]`, as a list of its rows.

A loop's code is for the exact shapes of the arrays that it is given, but for lists of any length.
"""

from __future__ import annotations

import numpy as np

from rtensor._engine.compiler.picks import entry_of, picked_axes
from rtensor._engine.core import dtypes
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value


def unstack_sequences(graph: PlanGraph) -> None:
    def unstack_for(loop: Node) -> None:
        if loop.is_loop:
            [body] = loop.bodies
            for place in range(loop.settings["carried"], len(body.feeds)):
                if (axis := _open_axis(body, body.feeds[place])) is not None:
                    _unstack(graph, loop, place, axis)

    graph.rewrite(unstack_for)


def _open_axis(body: PlanGraph, feed: Value) -> int | None:
    """The axis of unknown size along which the body picks rows, if that is all it does with the feed."""
    if not feed.dims or None not in feed.dims or feed.dtype not in dtypes.COMPILED or feed in body.exits():
        return None
    axes = {_picked_axis(node, feed) for node in body.nodes if feed in node.inputs}
    axis = axes.pop() if len(axes) == 1 else None
    return axis if axis is not None and feed.dims[axis] is None else None


def _picked_axis(node: Node, feed: Value) -> int | None:
    if feed in node.inputs[1:] or node.type not in ("GatherV2", "StridedSlice") or node.outputs[0].dims is None:
        return None
    if node.type == "StridedSlice":
        axes = picked_axes(node)
        return axes[0] if len(axes) == 1 and node.inputs[1].dtype is dtypes.int32 else None
    _, index, axis = node.inputs
    if index.dims != () or index.dtype is not dtypes.int32 or node.settings["batch_dims"] or not axis.is_constant:
        return None
    return (axis.static.integer() or 0) % (feed.static.rank or 1)


def _unstack(graph: PlanGraph, loop: Node, place: int, axis: int) -> None:
    [body], array, add = loop.bodies, loop.inputs[1 + place], Builder(graph, loop)
    old, int32 = body.feeds[place], dtypes.int32
    if axis:
        others = [other for other in range(old.static.rank or 0) if other != axis]
        array = add("Transpose", array, [axis, *others], dtype=old.dtype)
    rows = add("TensorListFromTensor", array, _any_shape(), dtype=dtypes.variant, element_dtype=old.dtype)
    loop.inputs[1 + place] = rows
    new = body.feeds[place] = Value(rows.dtype, rows.static)

    def read_item(node: Node) -> list[Value] | None:
        if old not in node.inputs:
            return None
        add, index = Builder(body, node), node.inputs[1]
        if node.type == "StridedSlice":  # a negative index counts from the end
            index, zero = entry_of(add, index, axis), Value.constant(np.zeros((), np.int32))
            from_end = add("AddV2", index, add("TensorListLength", new, dtype=int32, element_dtype=None), dtype=int32)
            is_negative, is_too_low = (add("Less", x, zero, dtype=dtypes.bool) for x in (index, from_end))
            wrapped = add("SelectV2", is_too_low, index, from_end, dtype=int32)  # an error names the user's index
            index = add("SelectV2", is_negative, wrapped, index, dtype=int32)
        return [add("TensorListGetItem", new, index, _any_shape(), element_dtype=old.dtype)]

    body.rewrite(read_item)


def _any_shape() -> Value:
    return Value.constant(np.array(-1, np.int32))
