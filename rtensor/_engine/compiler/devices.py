"""Giving each node and value of a plan its device.

A node goes to the GPU that its op is meant for, if there is code for it. An update goes to its variable. Small integers
that the host needs, such as shapes and counters, stay on the host. So does a gather from a large table on the host.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.compiler.transfers import Transfers
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.inference import SMALL
from rtensor._engine.core.operation import Operation
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.prune import prune
from rtensor._engine.passes.unset import VALUE_OF
from rtensor._engine.passes.views import data_inputs

#: Elements of a table that cost less to send than a pause for the host would.
_SMALL_TABLE = 50_000


class DevicePolicy(NamedTuple):
    """Which ops are meant for a GPU, and what can run there."""

    #: The GPU that each op or variable is to be on, if any.
    gpus: Mapping[Operation, Gpu]
    #: Whether a node can be in a group on a GPU.
    compiles: Callable[[Node], bool] = lambda node: False
    #: For a node whose shapes only a run knows: a kernel on arrays of that GPU, if there can be one.
    late_kernel: Callable[[Node, Gpu], Callable[..., Any] | None] = lambda node, gpu: None
    #: Where the feeds come from and the results go, if not the host.
    ends: Gpu | None = None
    #: It is told of the graph once each node has its device.
    report: Callable[[PlanGraph], None] = lambda graph: None

    def requested_gpu(self, node: Node) -> Gpu | None:
        return next((self.gpus[other.op] for other in node.with_inner() if other.op in self.gpus), None)

    def home(self, variable: Operation) -> Gpu | None:
        """The few words of a random op's state stay on the host, and travel with the feeds and fetches."""
        return self.gpus.get(variable) if variable.type == "VariableV2" else None


def assign_devices(graph: PlanGraph, policy: DevicePolicy) -> None:
    _set_devices(graph.feeds, [policy.ends] * len(graph.feeds))
    for read in graph.reads:
        read.value.device = policy.home(read.variable)
    transfers = _Placer(graph, policy).take_nodes(conditions=())
    graph.writes = {key: transfers.own_array(value, policy.home(key)) for key, value in graph.writes.items()}
    graph.results = [value and transfers.own_array(value, policy.ends) for value in graph.results]
    prune(graph)
    policy.report(graph)


def _set_devices(values: Sequence[Value], devices: Sequence[Gpu | None]) -> None:
    for value, device in zip(values, devices, strict=True):
        value.device = None if value.is_constant else device


def _is_small_integer(value: Value) -> bool:
    size = element_count(value.dims)
    return size is not None and size <= SMALL and (value.dtype.is_integer or value.dtype.is_bool)


class _Placer:
    def __init__(self, graph: PlanGraph, policy: DevicePolicy) -> None:
        self._graph, self._policy = graph, policy
        self._transfers = Transfers(graph, next(iter(policy.gpus)))

    def take_nodes(self, conditions: Iterable[Value]) -> Transfers:
        """`conditions` are results that the host will read to decide what runs."""
        graph, sources = self._graph, self._transfers.sources
        nodes, graph.nodes = graph.nodes, []
        wanted = (node for node in nodes if self._policy.requested_gpu(node) or node.definition.writes)
        compiled = set(filter(self._policy.compiles, wanted))
        for_host = set(conditions)
        for node in reversed(nodes):
            if (node not in compiled and node not in sources) or not for_host.isdisjoint(node.outputs):
                for_host.update(filter(_is_small_integer, node.inputs))
        for node in nodes:
            self._transfers.blamed = node.op
            if node in sources:
                _set_devices(node.outputs, [sources[node].device] * len(node.outputs))
            else:
                self._place(node, self._gpu_for(node, is_for_host=for_host.issuperset(node.outputs)), node in compiled)
            graph.nodes.append(node)
        graph.kept = [sources.get(value.node, value) for value in graph.kept]
        return self._transfers

    def _gpu_for(self, node: Node, is_for_host: bool) -> Gpu | None:
        if is_for_host and all(_is_small_integer(value) and not value.device for value in node.inputs):
            return None
        if (node.definition.writes or _reads_large_table(node)) and not self._transfers.is_anywhere(node.inputs[0]):
            return node.inputs[0].device
        return self._policy.requested_gpu(node)

    def _place(self, node: Node, gpu: Gpu | None, compiles: bool) -> None:
        transfers = self._transfers
        if gpu and node.bodies and not compiles:
            self._place_bodies(node, gpu)
            return
        is_worth_a_late_kernel = node.definition.multiplications or any(value.device for value in node.inputs)
        if gpu and compiles:
            node.device, node.inputs = gpu, [transfers.on(value, gpu) for value in node.inputs]
        elif gpu and is_worth_a_late_kernel and (kernel := self._policy.late_kernel(node, gpu)):
            data = data_inputs(node)
            node.inputs = [x if x.is_constant else transfers.array(x, gpu if x in data else None) for x in node.inputs]
            node.definition = dataclasses.replace(node.definition, kernel=kernel, self_checking=True, allocates=True)
        else:
            gpu, may_be_unset = None, node.definition.accepts_unset or node.definition is VALUE_OF or bool(node.bodies)
            if not node.definition.ignores_elements:
                node.inputs = [transfers.on(value, None, may_be_unset) for value in node.inputs]
        _set_devices(node.outputs, [gpu] * len(node.outputs))

    def _place_bodies(self, node: Node, gpu: Gpu) -> None:
        """The host runs these bodies, with their floats on the GPU. Lists are the host's."""

        def device_for(value: Value) -> Gpu | None:
            return gpu if value.dtype in dtypes.COMPILED_FLOAT or value.device else None

        selector, *others = node.inputs
        starts, carried = list(map(device_for, others)), node.settings.get("carried")
        if carried is None:
            columns = zip(node.outputs, *(body.results for body in node.bodies), strict=True)
            ends = [device_for(value) if all(results) else None for value, *results in columns]
        else:
            ends = starts[:carried] + [None] * len(node.outputs[carried:])
        others = [self._transfers.array(value, at, may_be_unset=True) for value, at in zip(others, starts, strict=True)]
        node.inputs = [self._transfers.on(selector, None), *others]
        _set_devices(node.outputs, ends)
        for body in node.bodies:
            _set_devices(body.feeds, starts)
            pairs = list(zip(body.results, ends if carried is None else [None, *ends], strict=True))
            conditions = [value for value, device in pairs if value and not device and _is_small_integer(value)]
            transfers = _Placer(body, self._policy).take_nodes(conditions)
            body.results = [value and transfers.array(value, device) for value, device in pairs]
            prune(body)


def _reads_large_table(node: Node) -> bool:
    """Then it is better to send the rows than the whole."""
    if not node.definition.gathers:
        return False
    return (element_count(node.inputs[0].dims) or 0) > max(element_count(node.outputs[0].dims) or 0, _SMALL_TABLE)
