"""From the user's graph to the graph that a plan runs. No pass changes the user's graph."""

from rtensor.passes.bodies import trim_bodies
from rtensor.passes.fold import fold_constants
from rtensor.passes.graph import PlanGraph
from rtensor.passes.merge import merge_duplicates
from rtensor.passes.prune import prune
from rtensor.passes.simplify import simplify

_PASSES = (fold_constants, prune, simplify, merge_duplicates, prune)


def optimize(graph: PlanGraph) -> None:
    for improve in _PASSES:
        improve(graph)
    if any(node.bodies for node in graph.nodes):
        trim_bodies(graph, optimize)
        prune(graph)
