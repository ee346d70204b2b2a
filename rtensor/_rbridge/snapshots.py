"""A graph as bytes that R can save, and back.

R saves some objects one by one: `clusterExport()` does, and so does knitr's cache, chunk by chunk as a graph grows.
Their tensors must meet again in one graph. So each state of a graph that is saved gets a random mark, and a snapshot
lists its own mark after those of the earlier states.
"""

from __future__ import annotations

import contextlib
import uuid
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rtensor.core.graph import Graph
from rtensor.core.scopes import GraphKeys
from rtensor.formats import meta_graphs
from rtensor.formats.model_messages import MetaGraphDef
from rtensor.train.meta_graphs import export_meta_graph
from rtensor.train.saver import Saver, SaverDef

_READERS = {GraphKeys.SAVERS: lambda data, scope: Saver.from_proto(SaverDef.FromString(data))}


@dataclass
class _History:
    marks: list[str]
    #: The graph's count of ops, and the names of its stored nodes, at the last mark.
    version: int
    nodes: frozenset[str]
    is_copy: bool


_histories: weakref.WeakKeyDictionary[Graph, _History] = weakref.WeakKeyDictionary()


def snapshot(graph: Graph) -> tuple[bytes, int | None, tuple[str, ...]]:
    """The MetaGraph, the seed and the marks."""
    stored = export_meta_graph(graph=graph)
    history = _histories.setdefault(graph, _History([], -1, frozenset(), is_copy=False))
    if history.version != graph.version:
        history.marks.append(uuid.uuid4().hex)
        history.version, history.nodes = graph.version, _names(stored)
    return stored.SerializeToString(), graph.seed, tuple(history.marks)


def restore(data: bytes, seed: int | None, marks: Sequence[str]) -> Graph:
    """A graph that has been through this state already, or an earlier copy brought up to it, or else a new one."""
    known = list(_histories.items())
    for graph, history in known:
        if marks[-1] in history.marks:
            return graph
    for graph, history in known:
        if history.is_copy and history.marks[-1] in marks and history.version == graph.version and not graph.finalized:
            with contextlib.suppress(KeyError, ValueError):  # an old op has changed, as a loop does for its gradient
                return _load(graph, history.nodes, data, seed, marks)
    return _load(Graph(), frozenset(), data, seed, marks)


def _names(stored: Any) -> frozenset[str]:
    return frozenset(node.name for node in stored.graph_def.node)


def _load(graph: Graph, present: frozenset[str], data: bytes, seed: int | None, marks: Sequence[str]) -> Graph:
    stored = MetaGraphDef.FromString(data)
    names = _names(stored)
    if not (names - present).isdisjoint(graph._operations):
        raise ValueError("The graph has given one of these names to another op.")
    inputs = _cut_off(stored, present, graph)
    earlier = {key: len(graph.get_collection(key)) for key in stored.collection_def}
    with graph.as_default():
        meta_graphs.load(stored, False, None, _READERS, inputs)
    for key, count in earlier.items():  # the snapshot lists these items too
        if count:
            del graph.get_collection_ref(key)[:count]
    graph.seed = None if seed is None else int(seed)
    _histories[graph] = _History(list(marks), graph.version, names, is_copy=True)
    return graph


def _cut_off(stored: Any, present: frozenset[str], graph: Graph) -> dict[str, Any]:
    """Drop the nodes that `graph` has, and return what the others read of them, as the MetaGraph's unbound inputs."""
    inputs = {}
    for node in meta_graphs._keep_nodes(stored.graph_def, lambda name: name not in present):
        for position, source in enumerate(node.input):
            mark, name = "^" * source.startswith("^"), source.removeprefix("^")
            if name.partition(":")[0] in present:
                node.input[position] = unbound = mark + meta_graphs._UNBOUND + name
                inputs[unbound] = graph.as_graph_element(name if mark or ":" in name else f"{name}:0")
    stored.collection_def[meta_graphs._UNBOUND_KEY].bytes_list.value.extend(map(str.encode, inputs))
    return inputs
