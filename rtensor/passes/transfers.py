"""Giving each node and value of a plan its device, with a transfer wherever a value is read on another.

A value crosses to a device at most once. Constants need no transfer. A view crosses as the array behind it, unless it
is only a part of one that is on a GPU. Numbers that steer the host, such as shapes and counters, stay there.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rtensor.backend.cuda import Gpu
from rtensor.core import dtypes
from rtensor.core.dims import element_count
from rtensor.core.inference import SMALL
from rtensor.core.opdef import OpDef, Unset
from rtensor.core.operation import Operation
from rtensor.core.static import Static
from rtensor.ops._rules import first_shape
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.prune import prune
from rtensor.passes.views import Views, data_inputs


def _same(xp: Any, x: Any) -> Any:
    return x


#: Inside a group, whose transfers are one copy each way. Replayed on NumPy, they have nothing to do.
_UPLOAD = OpDef("Upload", ("x",), first_shape, _same, allocates=True)
_DOWNLOAD = dataclasses.replace(_UPLOAD, type="Download", scalar=_same)
_COPY = dataclasses.replace(_DOWNLOAD, type="Copy")
TRANSFERS = {definition.type for definition in (_UPLOAD, _DOWNLOAD, _COPY)}
#: Outside groups. A variable without a value crosses as it is.
_LONE_KERNELS: dict[OpDef, Callable[..., Any]] = {
    _UPLOAD: lambda xp, x, gpu: x if type(x) is Unset else gpu.upload(x),
    _DOWNLOAD: lambda xp, x, gpu: x if type(x) is Unset else np.asarray(x),
    _COPY: lambda xp, x, gpu: x.copy(),
}
#: A larger array crosses by itself, so that it needs no pinned memory of its size.
_MOST_STAGED_BYTES = 64 * 2**20
#: Elements of a table that cost less to send than a pause for the host would.
_SMALL_TABLE = 50_000
#: They look at no element, so their input may be anywhere.
_INSPECTING = {"Shape", "ShapeN", "Size", "Rank", "IsVariableInitialized"}
_FLOATS = (dtypes.float32, dtypes.float64)


class Abilities(NamedTuple):
    #: The GPU that each op or variable is to be on, if any.
    gpus: Mapping[Operation, Gpu]
    #: Whether a node can be in a group on a GPU.
    compiles: Callable[[Node], bool]
    #: For a node whose shapes only a run knows: a kernel on arrays of that GPU, if there can be one.
    late_kernel: Callable[[Node, Gpu], Callable[..., Any] | None]

    def wish(self, node: Node) -> Gpu | None:
        return next((self.gpus[other.op] for other in node.with_inner() if other.op in self.gpus), None)

    def home(self, variable: Operation) -> Gpu | None:
        """The few words of a random op's state stay on the host, and travel with the feeds and fetches."""
        return self.gpus.get(variable) if variable.type == "VariableV2" else None


def insert_transfers(graph: PlanGraph, abilities: Abilities, ends: Gpu | None) -> None:
    """The feeds come from `ends`, and the results go there."""
    placing = _Placing(graph, abilities)
    for feed in graph.feeds:
        feed.device = ends
    for read in graph.reads:
        read.value.device = abilities.home(read.variable)
    placing.take_nodes(steering=())
    graph.writes = {key: placing.own_array(value, abilities.home(key)) for key, value in graph.writes.items()}
    graph.results = [value and placing.own_array(value, ends) for value in graph.results]
    prune(graph)


def _is_count(value: Value) -> bool:
    size = element_count(value.dims)
    return size is not None and size <= SMALL and (value.dtype.is_integer or value.dtype.is_bool)


def _shrinks(node: Node) -> bool:
    return (element_count(node.outputs[0].dims) or 0) < (element_count(data_inputs(node)[0].dims) or 0)


class _Placing:
    def __init__(self, graph: PlanGraph, abilities: Abilities) -> None:
        self._graph, self._abilities = graph, abilities
        #: The array behind each view.
        self._sources: dict[Node | None, Value] = dict(Views(graph.nodes).nodes.items())
        self._versions: dict[tuple[Value, Gpu | None], Value] = {}
        self._claimed: set[Value] = set()
        self._blamed = next(iter(abilities.gpus))

    def take_nodes(self, steering: Iterable[Value]) -> None:
        """`steering` has results that the host will read to decide what runs."""
        graph = self._graph
        nodes, graph.nodes = graph.nodes, []
        wanted = (node for node in nodes if self._abilities.wish(node) or node.definition.writes)
        compiled = set(filter(self._abilities.compiles, wanted))
        needed = set(steering)
        for node in reversed(nodes):
            is_open = node in compiled or node in self._sources
            if not is_open or not needed.isdisjoint(node.outputs):
                needed.update(filter(_is_count, node.inputs))
        for node in nodes:
            self._blamed = node.op
            if node in self._sources:
                for value in node.outputs:
                    value.device = self._sources[node].device
            else:
                self._place(node, node in compiled, steers=needed.issuperset(node.outputs))
            graph.nodes.append(node)
        graph.kept = [self._sources.get(value.node, value) for value in graph.kept]

    def _place(self, node: Node, compiles: bool, steers: bool) -> None:
        gpu = self._abilities.wish(node)
        is_on_host = not any(value.device for value in node.inputs)
        if node.definition.writes and not self._is_anywhere(node.inputs[0]):
            gpu = node.inputs[0].device  # an update goes to its variable
        elif self._picks_from_host(node) or (steers and is_on_host and all(map(_is_count, node.inputs))):
            gpu = None
        if gpu and compiles:
            node.device, node.inputs = gpu, [self._on(value, gpu) for value in node.inputs]
        elif gpu and node.bodies:
            self._place_bodies(node, gpu)
            return
        elif (
            gpu
            and (node.definition.multiplications or not is_on_host)
            and (kernel := self._abilities.late_kernel(node, gpu))
        ):
            data = data_inputs(node)
            node.inputs = [x if x.is_constant else self._array(x, gpu if x in data else None) for x in node.inputs]
            node.definition = dataclasses.replace(node.definition, kernel=kernel, self_checking=True, allocates=True)
        else:
            gpu, may_be_unset = None, node.definition.accepts_unset or node.type == "ValueOf" or bool(node.bodies)
            if node.type not in _INSPECTING:
                node.inputs = [self._on(value, None, may_be_unset) for value in node.inputs]
        for value in node.outputs:
            value.device = gpu

    def _picks_from_host(self, node: Node) -> bool:
        """Whether it gathers from a table on the host, of which it is better to send the rows than the whole."""
        if node.type not in ("GatherV2", "GatherNd") or node.inputs[0].device or self._is_anywhere(node.inputs[0]):
            return False
        return (element_count(node.inputs[0].dims) or 0) > max(element_count(node.outputs[0].dims) or 0, _SMALL_TABLE)

    def _place_bodies(self, node: Node, gpu: Gpu) -> None:
        """The host runs these bodies, with their floats on the GPU. Lists are the host's."""

        def suiting(value: Value) -> Gpu | None:
            return gpu if value.dtype in _FLOATS or value.device else None

        selector, *others = node.inputs
        devices = list(map(suiting, others))
        carried = node.settings.get("carried")
        if carried is None:
            columns = zip(node.outputs, *(body.results for body in node.bodies), strict=True)
            ends = [suiting(value) if all(results) else None for value, *results in columns]
        else:
            ends = devices[:carried] + [None] * len(node.outputs[carried:])
        node.inputs = [
            self._on(selector, None),
            *(self._array(x, at, True) for x, at in zip(others, devices, strict=True)),
        ]
        for value, device in zip(node.outputs, ends, strict=True):
            value.device = device
        for body in node.bodies:
            for feed, device in zip(body.feeds, devices, strict=True):
                feed.device = device
            pairs = list(zip(body.results, ends if carried is None else [None, *ends], strict=True))
            inner = _Placing(body, self._abilities)
            inner.take_nodes(steering=[value for value, device in pairs if value and not device and _is_count(value)])
            body.results = [value and inner._array(value, device) for value, device in pairs]
            prune(body)

    # Values

    def _is_anywhere(self, value: Value) -> bool:
        return value.is_constant or self._sources.get(value.node, value).is_constant

    def _on(self, value: Value, gpu: Gpu | None, may_be_unset: bool = False) -> Value:
        """`value` for a group on a GPU, or for the host."""
        if value.device is gpu or self._is_anywhere(value):
            return value
        views, behind = [], value
        while (behind, gpu) not in self._versions and behind.node and behind.node in self._sources:
            if behind.device and _shrinks(behind.node):
                break
            views.append(behind.node)
            [behind] = data_inputs(behind.node)
        if (behind, gpu) not in self._versions:
            source = self._on(behind, None, may_be_unset) if gpu else behind
            self._versions[behind, gpu] = self._add(_UPLOAD if gpu else _DOWNLOAD, source, gpu, may_be_unset)
        for node in reversed(views):
            self._repeat(node, gpu)
        return self._versions[value, gpu]

    def _repeat(self, view: Node, gpu: Gpu | None) -> None:
        [data] = data_inputs(view)
        moved = self._versions[data, gpu]
        again = dataclasses.replace(view, inputs=[moved if value is data else value for value in view.inputs])
        outputs = self._graph.append(again, [x.dtype for x in view.outputs], [x.static for x in view.outputs])
        self._sources[again] = self._sources.get(moved.node, moved)
        for old, new in zip(view.outputs, outputs, strict=True):
            new.device, self._versions[old, gpu] = gpu, new

    def _array(self, value: Value, gpu: Gpu | None, may_be_unset: bool = False) -> Value:
        """`value` for a kernel outside groups. On a GPU that takes no view, and no constant."""
        value = self._on(value, gpu, may_be_unset and not value.node)
        if gpu is None or not (value.is_constant or value.node in self._sources):
            return value
        return self._add(_UPLOAD if value.is_constant and not _is_staged(value) else _COPY, value, gpu)

    def own_array(self, value: Value, gpu: Gpu | None) -> Value:
        """`value` for the store or the caller to keep. A plan sees to that on the host; here it must be a new array."""
        value = self._array(value, gpu)
        is_new = value.node and (value.node.device or value.node.definition.allocates) and value not in self._claimed
        self._claimed.add(value)
        return value if is_new or gpu is None else self._add(_COPY, value, gpu)

    def _add(self, definition: OpDef, source: Value, end: Gpu | None, may_be_unset: bool = False) -> Value:
        gpu = end or source.device
        if (_is_staged(source) and not may_be_unset) or (definition is _COPY and element_count(source.dims)):
            node = Node(definition, [source], {}, self._blamed, is_checked=True, device=gpu)
        else:
            lone = dataclasses.replace(definition, kernel=_LONE_KERNELS[definition], scalar=None)
            source = source if definition is _UPLOAD else self._array(source, gpu)
            node = Node(lone, [source], {"gpu": gpu}, self._blamed, is_checked=True)
        [result] = self._graph.append(node, [source.dtype], [Static(source.dims)])
        result.device = end
        return result


def _is_staged(value: Value) -> bool:
    return 0 < (element_count(value.dims) or 0) * value.dtype.size <= _MOST_STAGED_BYTES
