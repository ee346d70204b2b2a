"""Dead code removal."""

from rtensor._engine.passes.graph import PlanGraph


def prune(graph: PlanGraph) -> None:
    """Drop each node that has no effect, and whose outputs are unread or already known."""
    wanted = {value for value in graph.exits() if not value.is_constant}
    live = []
    for node in reversed(graph.nodes):
        if node.definition.has_effects or not wanted.isdisjoint(node.outputs):
            wanted.update([value for value in node.inputs if not value.is_constant])
            live.append(node)
    graph.nodes = live[::-1]
