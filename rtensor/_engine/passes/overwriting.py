"""When an update may write over the array that its variable had before the run."""

from collections import Counter
from collections.abc import Collection
from itertools import zip_longest

from rtensor._engine.passes.graph import Node, PlanGraph, Value


def overwritable(
    graph: PlanGraph, updates: Collection[Node], reading_late: Collection[Node] = (), compiled: Collection[Node] = ()
) -> dict[Value, Value]:
    """Each result of `updates` that can take the place of the old value at the end of the run, with that old value.

    Nothing may need the old array by then. Nodes in `reading_late` do not read their operands any sooner. Those
    that are `compiled` have memory of their own for their results.
    """
    variables = {read.value: read.variable for read in graph.reads}
    pairs = (pair for node in updates for pair in zip(node.outputs, node.inputs, strict=False))
    owners = Counter(graph.writes.values())  # a second variable would have to copy the result after the commit
    successors = {
        new: old
        for new, old in pairs
        if old in variables and graph.writes.get(variables[old]) is new and owners[new] == 1
    }
    needed, read = set(graph.exits()), set()
    for node in reversed(graph.nodes):
        read.update(node.inputs)
        if node in reading_late:
            needed.update(old for old, new in zip_longest(node.inputs, node.outputs) if new not in successors)
        elif node not in compiled and node.may_share_memory and not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
    # A variable may be read as two values, of which one allows for its having none.
    in_use = {variable for value, variable in variables.items() if value in needed}
    return {new: old for new, old in successors.items() if variables[old] not in in_use and new not in read}
