"""A graph as bytes that R can save, and back.

R saves some objects one by one: `clusterExport()` does, and so does knitr's cache, chunk by chunk as a graph grows.
Their tensors must meet again in one graph. So each state of a graph that is saved gets a random mark, and a snapshot
lists its own mark after those of the earlier states.
"""

from __future__ import annotations

import contextlib
import copy
import uuid
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys
from rtensor._engine.core.static import Array
from rtensor._engine.ops.build import const
from rtensor._formats.graphs import meta_graphs
from rtensor._formats.graphs.exporter import _stored_size
from rtensor._formats.graphs.importer import undone_on_error
from rtensor._formats.protos.model_messages import MetaGraphDef
from rtensor._rbridge.packing import as_bytes, packed, unpacked
from rtensor._rbridge.two_meanings import check_in_runs, run_checks
from rtensor._rbridge.widening import unrounded
from rtensor.train.meta_graphs import _queue_runner, _saver, export_meta_graph

#: Constants above this size are saved beside the MetaGraph, which cannot pass 2 GiB.
LARGE_BYTES = 1 << 16

_READERS = {GraphKeys.SAVERS: _saver, GraphKeys.QUEUE_RUNNERS: _queue_runner}


@dataclass
class _History:
    marks: list[str]
    #: The graph's count of ops, and the names of its stored nodes, at the last mark.
    version: int
    nodes: frozenset[str]
    is_copy: bool


class _Extras(NamedTuple):
    """What a MetaGraph cannot hold. Format 1 has none of it."""

    large_constants: Any = ()
    unrounded_constants: Any = ()
    constrained_variables: Sequence[str] = ()
    run_checks: Any = ()
    op_count: int | None = None


_histories: weakref.WeakKeyDictionary[Graph, _History] = weakref.WeakKeyDictionary()


def snapshot(graph: Graph) -> tuple[Any, ...]:
    """The MetaGraph, the seed, the marks, and the parts of `_Extras`."""
    constants = [op for op in graph.get_operations() if op.type == "Const"]
    large = list(filter(_is_large, constants))
    stored = export_meta_graph(graph=_without_values(graph, large))
    history = _histories.setdefault(graph, _History([], -1, frozenset(), is_copy=False))
    if history.version != graph.version:
        history.marks.append(uuid.uuid4().hex)
        history.version, history.nodes = graph.version, _names(stored)
    extras = _Extras(
        {op.name: packed(op._attrs["value"]) for op in large},
        {op.name: packed(source) for op in constants if (source := _lost_digits(op)) is not None},
        tuple(op.name for op, variable in graph._variables.items() if variable.constraint),
        {op.name: run_checks[op._definition] for op in graph.get_operations() if op._definition in run_checks},
        graph._op_count,
    )
    return stored.SerializeToString(), graph.seed, tuple(history.marks), *extras


def _is_large(constant: Operation) -> bool:
    return constant._body is None and not constant.control_inputs and _stored_size(constant) > LARGE_BYTES


def _without_values(graph: Graph, constants: Sequence[Operation]) -> Graph:
    """A graph to export in place of this one, in which these constants spell out no element."""
    view = copy.copy(graph)
    view._operations = dict(graph._operations)
    for op in constants:
        view._operations[op.name] = stub = copy.copy(op)
        stub._attrs = op._attrs | {"spelled_out": 0}
    return view


def _lost_digits(constant: Operation) -> Array | None:
    if constant.outputs[0]._source is None:
        return None
    source = unrounded(constant.outputs[0])
    return None if np.array_equal(source, constant._attrs["value"]) else source


def restore(data: bytes | str, seed: int | None, marks: Sequence[str], *extras: Any) -> Graph:
    """A graph that has been through this state already, or an earlier copy brought up to it, or else a new one."""
    parts = as_bytes(data), seed, marks, _Extras(*extras)
    known = list(_histories.items())
    for graph, history in known:
        if marks[-1] in history.marks:
            return graph
    for graph, history in known:
        if history.is_copy and history.marks[-1] in marks and history.version == graph.version and not graph.finalized:
            with contextlib.suppress(KeyError, ValueError):  # an old op has changed, as a loop does for its gradient
                return _load(graph, history.nodes, *parts)
    return _load(Graph(), frozenset(), *parts)


def _names(stored: Any) -> frozenset[str]:
    return frozenset(node.name for node in stored.graph_def.node)


def _load(
    graph: Graph, present: frozenset[str], data: bytes, seed: int | None, marks: Sequence[str], extras: _Extras
) -> Graph:
    values, sources = dict(extras.large_constants), dict(extras.unrounded_constants)
    stored = MetaGraphDef.FromString(data)
    names = _names(stored)
    if not (names - present).isdisjoint(graph._operations):
        raise ValueError("The graph has given one of these names to another op.")
    earlier = {key: len(graph.get_collection(key)) for key in stored.collection_def}
    with graph.as_default(), undone_on_error(graph):
        for name in (name for name in values if name not in present):
            const(unpacked(values[name]), f"{name}/")
            graph._name_counts.setdefault(name.lower(), 1)
        inputs = _cut_off(stored, present.union(values), graph)
        meta_graphs.load(stored, False, None, _READERS, inputs)
    for name in sources.keys() & graph._operations.keys():
        graph._operations[name].outputs[0]._source = unpacked(sources[name])
    for name in extras.constrained_variables:
        if (variable := graph._variables.get(graph.get_operation_by_name(name))) is not None:
            variable.constraint = _refuse_lost_constraint
    for name, details in dict(extras.run_checks).items():
        if name not in present and name in graph._operations:
            check_in_runs(graph._operations[name], *details)
    for key, count in earlier.items():  # the snapshot lists these items too
        if count:
            del graph.get_collection_ref(key)[:count]
    if extras.op_count is not None:
        graph._op_count = int(extras.op_count)
    graph.seed = None if seed is None else int(seed)
    _histories[graph] = _History(list(marks), graph.version, names, is_copy=True)
    return graph


def _refuse_lost_constraint(value: Any) -> NoReturn:
    raise ValueError(
        "A variable's constraint is a function, which was not saved. Run the training op that was saved, "
        "or set the variable's `constraint` again, to a function or to NULL."
    )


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
