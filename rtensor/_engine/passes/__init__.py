"""From the user's graph to the graph that a plan runs. No pass changes the user's graph."""

from rtensor._engine.passes.bodies import trim_bodies
from rtensor._engine.passes.fold import fold_constants
from rtensor._engine.passes.graph import PlanGraph
from rtensor._engine.passes.merge import merge_duplicates
from rtensor._engine.passes.prune import prune
from rtensor._engine.passes.simplify import simplify

_PASSES = (fold_constants, prune, simplify, merge_duplicates, prune)


def optimize(graph: PlanGraph) -> None:
    for improve in _PASSES:
        improve(graph)
    if any(node.bodies for node in graph.nodes):
        trim_bodies(graph, optimize)
        prune(graph)
