"""Dead code removal."""

from rtensor._engine.passes.graph import PlanGraph


def prune(graph: PlanGraph) -> None:
    """Drop each node that has no effect, and whose outputs are unread or already known."""
    wanted = set(graph.exits())
    live = []
    for node in reversed(graph.nodes):
        if node.definition.has_effects or any(value in wanted and not value.is_constant for value in node.outputs):
            wanted.update(node.inputs)
            live.append(node)
    graph.nodes = live[::-1]
