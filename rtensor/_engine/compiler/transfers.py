"""Moving a plan's values between the host and GPUs.

A value crosses to a device at most once. Constants need no transfer. A view crosses as the array behind it, unless it
is only a part of one that is on a GPU.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.backend.cuda import Gpu
from rtensor._engine.core.dims import element_count
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.ops.shape_rules import first_shape
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import Views, data_inputs


def _same(xp: Any, x: Any) -> Any:
    return x


#: Inside a group, whose transfers are one copy each way. Replayed on NumPy, they have nothing to do.
UPLOAD = OpDef("Upload", ("x",), first_shape, _same, allocates=True)
DOWNLOAD = dataclasses.replace(UPLOAD, type="Download", scalar=_same)
#: A new array on the same device.
COPY = dataclasses.replace(DOWNLOAD, type="Copy", kernel=lambda xp, x: xp.array(x))
TRANSFERS = {definition.type for definition in (UPLOAD, DOWNLOAD, COPY)}
#: Outside groups. A variable without a value crosses as it is.
_UNFUSED_KERNELS: dict[OpDef, Callable[..., Any]] = {
    UPLOAD: lambda xp, x, gpu: x if type(x) is Unset else gpu.upload(x),
    DOWNLOAD: lambda xp, x, gpu: x if type(x) is Unset else np.asarray(x),
    COPY: lambda xp, x, gpu: x.copy(),
}
#: A larger array crosses by itself: the driver then sends one piece while it copies the next to pinned memory.
_MOST_STAGED_BYTES = 16 * 2**20


def _is_staged(value: Value) -> bool:
    return 0 < (element_count(value.dims) or 0) * value.dtype.size <= _MOST_STAGED_BYTES


def _shrinks(node: Node) -> bool:
    return (element_count(node.outputs[0].dims) or 0) < (element_count(data_inputs(node)[0].dims) or 0)


class Transfers:
    """Gives values on the device that a reader wants, and appends the nodes that this takes to the graph."""

    def __init__(self, graph: PlanGraph, blamed: Operation) -> None:
        self._graph = graph
        #: The op that new nodes work for.
        self.blamed = blamed
        #: The array behind each view.
        self.sources: dict[Node | None, Value] = dict(Views(graph.nodes).nodes.items())
        self._versions: dict[tuple[Value, Gpu | None], Value] = {}
        self._claimed: set[Value] = set()

    def is_anywhere(self, value: Value) -> bool:
        """Whether it is a constant, or a view of one."""
        return value.is_constant or self.sources.get(value.node, value).is_constant

    def on(self, value: Value, gpu: Gpu | None, may_be_unset: bool = False) -> Value:
        """`value` for a group on a GPU, or for the host."""
        if value.device is gpu or self.is_anywhere(value):
            return value
        views, behind = [], value
        while (behind, gpu) not in self._versions and behind.node and behind.node in self.sources:
            if behind.device and _shrinks(behind.node):
                break
            views.append(behind.node)
            [behind] = data_inputs(behind.node)
        if (behind, gpu) not in self._versions:
            source = self.on(behind, None, may_be_unset) if gpu else behind
            self._versions[behind, gpu] = self._add(UPLOAD if gpu else DOWNLOAD, source, gpu, may_be_unset)
        for node in reversed(views):
            self._repeat(node, gpu)
        return self._versions[value, gpu]

    def _repeat(self, view: Node, gpu: Gpu | None) -> None:
        [data] = data_inputs(view)
        moved = self._versions[data, gpu]
        again = dataclasses.replace(view, inputs=[moved if value is data else value for value in view.inputs])
        outputs = self._graph.append(again, [x.dtype for x in view.outputs], [x.static for x in view.outputs])
        self.sources[again] = self.sources.get(moved.node, moved)
        for old, new in zip(view.outputs, outputs, strict=True):
            new.device, self._versions[old, gpu] = gpu, new

    def array(self, value: Value, gpu: Gpu | None, may_be_unset: bool = False) -> Value:
        """`value` for a kernel outside groups. On a GPU that takes no view, and no constant."""
        value = self.on(value, gpu, may_be_unset and not value.node)
        if gpu is None or not (value.is_constant or value.node in self.sources):
            return value
        return self._add(UPLOAD if value.is_constant and not _is_staged(value) else COPY, value, gpu)

    def own_array(self, value: Value, gpu: Gpu | None) -> Value:
        """`value` for the store or the caller to keep. A plan sees to that on the host; here it must be a new array."""
        value = self.array(value, gpu)
        is_new = value.node and (value.node.device or value.node.definition.allocates) and value not in self._claimed
        self._claimed.add(value)
        return value if is_new or gpu is None else self._add(COPY, value, gpu)

    def _add(self, definition: OpDef, source: Value, end: Gpu | None, may_be_unset: bool = False) -> Value:
        gpu = end or source.device
        if (_is_staged(source) and not may_be_unset) or (definition is COPY and element_count(source.dims)):
            node = Node(definition, [source], {}, self.blamed, is_checked=True, device=gpu)
        else:
            unfused = dataclasses.replace(definition, kernel=_UNFUSED_KERNELS[definition], scalar=None)
            source = source if definition is UPLOAD else self.array(source, gpu)
            node = Node(unfused, [source], {"gpu": gpu}, self.blamed, is_checked=True)
        [result] = self._graph.append(node, [source.dtype], [Static(source.dims)])
        result.device = end
        return result
