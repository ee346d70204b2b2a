"""Loop-invariant code motion."""

from __future__ import annotations

from rtensor._engine.core.dims import element_count
from rtensor._engine.passes.bodies import add_copy
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import data_inputs, has_elements, rearranges

#: A result with more elements than this, and than each of its inputs, is cheaper to fuse in every turn than to keep.
_MOST_ELEMENTS = 2**16


def hoist_invariants(graph: PlanGraph) -> None:
    """Compute before a loop what is the same in all its turns, such as a likelihood's terms in the data alone."""

    def hoist(node: Node) -> None:
        for body in node.bodies:
            hoist_invariants(body)
        if node.is_loop:
            _hoist_from(node, graph)

    graph.rewrite(hoist)


def _hoist_from(loop: Node, graph: PlanGraph) -> None:
    [body], carried = loop.bodies, loop.settings["carried"]
    outside = dict(zip(body.feeds[carried:], loop.inputs[1 + carried :], strict=True))

    def capture(node: Node) -> list[Value] | None:
        if not (all(x in outside or x.is_constant for x in node.inputs) and _can_run_early(node)):
            return None
        copies = add_copy(graph, node, [outside.get(x) or Value(x.dtype, x.static) for x in node.inputs])
        if rearranges(node):  # a view stays too, since it costs nothing there and would be copied on its way in
            outside.update(zip(node.outputs, copies, strict=True))
            return None
        feeds = [Value(value.dtype, value.static) for value in node.outputs]
        outside.update(zip(feeds, copies, strict=True))
        body.feeds += feeds
        loop.inputs += copies
        return feeds

    body.rewrite(capture)


def _can_run_early(node: Node) -> bool:
    """A loop may take no turn, so the node must not be able to fail."""
    definition, data = node.definition, data_inputs(node)
    if definition.has_effects or definition.writes or definition.describe or not has_elements(node):
        return False
    if rearranges(node):
        return True
    most = max([_MOST_ELEMENTS, *(element_count(x.dims) or 0 for x in data)])
    if any((element_count(y.dims) or 0) > most for y in node.outputs):
        return False
    is_safe = definition.multiplications or not data  # with only settings for inputs, the shape rule has seen them all
    return bool(is_safe) or not any(definition.can_fail(y.dtype) for y in node.outputs)
