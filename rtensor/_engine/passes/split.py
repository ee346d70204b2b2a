"""Cutting a run in two after its last call to the outside, such as a `py_func`, a dequeue or the writing of a file.

Such a call may take any time, wait for other runs, and cannot be repeated. So the first part works on a snapshot of the
variables and changes none. The second makes the updates, on the values that those variables have by then.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.passes.graph import Node, PlanGraph, Read, Value


class Split(NamedTuple):
    first: PlanGraph
    #: It is fed the run's feeds and the first part's results. It gives the run's results, and the last of `states`.
    second: PlanGraph
    #: The variables that are read from the snapshot.
    pinned: frozenset[Operation]
    #: Those whose new value may be computed from the snapshot's, so that no other run may write them in between.
    held: frozenset[Operation]
    #: The first part's ops that have a state of their own, such as a random counter, each with its initial state.
    states: dict[Operation, Array]


def calls_outside(node: Node) -> bool:
    return not all(definition.is_repeatable for definition in node.effects())


def split_after_calls(graph: PlanGraph) -> Split:
    """This uses up `graph`, which must have a node that `calls_outside`."""
    early = _first_part(graph)
    nodes = [node for node in graph.nodes if node in early]
    # An update that a call looks at is made in both parts, so that it also counts if another run came in between.
    # If no call can wait, it is made once and its variable is held, so that no two runs hand out the same count.
    may_wait = any(calls_outside(node) and not node.definition.never_waits for node in nodes)
    repeated = {node for node in nodes if may_wait and node.definition.writes and not node.definition.has_effects}
    inputs = {value for node in nodes for value in node.inputs}
    used = [read for read in graph.reads if read.value in inputs]
    states = {read.variable: read.fallback for read in used if isinstance(read.fallback, np.ndarray)}
    variables = [read for read in used if read.variable not in states]
    held = _computed_from_snapshot(graph, early - repeated, variables)

    rest = _SecondPart(graph, has_snapshot=bool(variables))
    for node in graph.nodes:
        if node not in early or node in repeated:
            rest.add(node)
    second = rest.finish(states, early)
    shared = _variables_behind(rest.crossing, nodes, used)
    second.kept += [read.value for read in second.reads if read.variable in shared]  # so that none is overwritten

    # Every variable is read, so that one which is unset or has another shape is found before any call.
    first = PlanGraph(graph.feeds)
    checked = (read for read in graph.reads if read.variable.type == "VariableV2" or read.value in inputs)
    first.reads = [read._replace(from_snapshot=True) for read in checked]
    first.nodes, first.results = nodes, list(rest.crossing)
    first.kept = [value for value in graph.kept if value.node in early]
    pinned = [*used, *(read for read in second.reads if read.from_snapshot)]
    return Split(first, second, frozenset(read.variable for read in pinned), held, states)


def _first_part(graph: PlanGraph) -> set[Node]:
    """The calls, the checks and other effects that come before one, and what they need."""
    early: set[Node] = set()
    needed: set[Value] = set()
    for node in reversed(graph.nodes):
        if (node.effects() and (early or calls_outside(node))) or not needed.isdisjoint(node.outputs):
            early.add(node)
            needed.update(value for value in node.inputs if not value.is_constant)
    return early


def _computed_from_snapshot(graph: PlanGraph, once: Collection[Node], used: Iterable[Read]) -> frozenset[Operation]:
    """The variables that would lose another run's update. The nodes in `once` are not repeated on newer values."""
    bits = {variable: 1 << number for number, variable in enumerate(graph.writes)}
    sources = defaultdict(int, {read.value: bits.get(read.variable, 0) for read in used})
    stale: dict[Value, int] = defaultdict(int)
    for node in graph.nodes:
        all_sources = all_stale = 0
        for value in node.inputs:
            all_sources, all_stale = all_sources | sources[value], all_stale | stale[value]
        builds_on_refs = node.definition.writes and not node.definition.overwrites
        for place, value in enumerate(node.outputs):
            sources[value] = all_sources
            stale[value] = all_sources if node in once else stale[node.inputs[place]] if builds_on_refs else all_stale
    return frozenset(variable for variable, value in graph.writes.items() if stale[value] & bits[variable])


def _variables_behind(values: Iterable[Value], nodes: list[Node], reads: Iterable[Read]) -> set[Operation]:
    """Those whose memory these values may share."""
    behind = set(values)
    for node in reversed(nodes):
        if node.may_share_memory and not behind.isdisjoint(node.outputs):
            behind.update(node.inputs)
    return {read.variable for read in reads if read.value in behind}


class _SecondPart:
    def __init__(self, whole: PlanGraph, has_snapshot: bool) -> None:
        self._whole, self._has_snapshot = whole, has_snapshot
        self._graph = PlanGraph([Value(feed.dtype, feed.static) for feed in whole.feeds])
        self._copies = dict(zip(whole.feeds, self._graph.feeds, strict=True))
        self._reads = {read.value: read for read in whole.reads}
        #: The values that the first part hands over.
        self.crossing: list[Value] = []

    def add(self, node: Node) -> None:
        copy = dataclasses.replace(node, inputs=list(map(self._find, node.inputs)))
        outputs = self._graph.append(copy, [x.dtype for x in node.outputs], [x.static for x in node.outputs])
        self._copies.update(zip(node.outputs, outputs, strict=True))

    def finish(self, states: Iterable[Operation], early: Collection[Node]) -> PlanGraph:
        whole, graph = self._whole, self._graph
        writes = dict(whole.writes)
        results = [*whole.results, *map(writes.pop, states)]
        graph.results = [value and self._find(value) for value in results]
        graph.writes = {variable: self._find(value) for variable, value in writes.items()}
        graph.kept = [self._find(value) for value in whole.kept if value.node and value.node not in early]
        return graph

    def _find(self, value: Value) -> Value:
        if value not in self._copies:
            copy = self._copies[value] = Value(value.dtype, value.static)
            if read := self._reads.get(value):
                is_pinned = self._has_snapshot and read.variable not in self._whole.writes
                self._graph.reads.append(read._replace(value=copy, from_snapshot=is_pinned))
            elif not value.is_constant:
                self.crossing.append(value)
                self._graph.feeds.append(copy)
        return self._copies[value]
