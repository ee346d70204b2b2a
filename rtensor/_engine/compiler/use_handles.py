"""Replacing the lists that enter and leave a loop by handles, so that one compiled loop serves all lengths."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rtensor._engine.compiler import handles
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import are_compatible, element_count, is_known
from rtensor._engine.core.lists import as_list
from rtensor._engine.core.static import Static
from rtensor._engine.ops.list_kernels import wanted_dims
from rtensor._engine.passes.bodies import add_branches, add_copy, add_loop, transcribe
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

#: The ops that compiled code can do on a list which it did not make.
LIST_OPS = frozenset({"TensorListGetItem", "TensorListSetItem", "TensorListLength", "TensorListResize", "AddN"})


class _Unsuitable(Exception):
    """A list has items of several shapes, or is used in a way that handles do not offer."""


def with_handles(loop: Node) -> PlanGraph | None:
    """A graph that runs the loop, if there can be one.

    Its feeds are the loop's inputs and then an empty list for each record, and its results are the loop's outputs.
    Each list among them is a handle.
    """
    [old], carried = loop.bodies, loop.settings["carried"]
    try:
        for value in (*old.feeds, *loop.outputs):
            _check_items(value)
        body = _translated(old, [_feed_like(feed, feed.dtype is dtypes.variant) for feed in old.feeds])
        _check_same_kind(body.feeds[:carried], body.results[1:])
    except _Unsuitable:
        return None
    add = Builder(body, loop)
    records = [_feed_like(record, is_handle=True) for record in loop.outputs[carried:]]
    for place, record in enumerate(records, 1 + carried):
        length = _length(add, record)
        longer = add(handles.RESIZE, record, add("AddV2", length, 1, dtype=dtypes.int64), dtype=dtypes.int64)
        body.results[place] = add(handles.STORE, longer, length, body.results[place], dtype=dtypes.int64)
    graph = PlanGraph([Value(x.dtype, x.static) for x in (loop.inputs[0], *body.feeds, *records)])
    state, captured = graph.feeds[: 1 + carried], graph.feeds[1 + carried : len(loop.inputs)]
    body.feeds[carried:carried] = records
    inputs = [*state, *graph.feeds[len(loop.inputs) :], *captured]
    graph.results = list(add_loop(graph, body, len(loop.outputs), inputs, loop.op))
    return graph


def _check_items(value: Value) -> None:
    items = as_list(value.static)
    is_dense = items.item is None or (items.dtype in dtypes.COMPILED and element_count(items.item.dims))
    if value.dtype is dtypes.variant and not is_dense:
        raise _Unsuitable


def _check_same_kind(values: Sequence[Value | None], others: Sequence[Value | None]) -> None:
    if any(x and y and x.dtype is not y.dtype for x, y in zip(values, others, strict=False)):
        raise _Unsuitable


def _feed_like(old: Value, is_handle: bool) -> Value:
    return Value(dtypes.int64, Static(handles.HANDLE_DIMS)) if is_handle else Value(old.dtype, old.static)


def _length(add: Builder, handle: Value) -> Value:
    return add.reshape(add.part(handle, handles.LENGTH, 1))


def _translated(old: PlanGraph, feeds: list[Value]) -> PlanGraph:
    graph = PlanGraph(feeds)
    transcribe(old, graph, _Translator(graph).translate)
    return graph


class _Translator:
    """Lists that the body makes stay as they are, for `use_buffers`."""

    def __init__(self, graph: PlanGraph) -> None:
        self._graph = graph
        #: For a new list with a few items among gaps, as the gradient of a read is: its length, and its entries.
        self._sparse: dict[Value, tuple[Value, list[list[Value]]]] = {}

    def translate(self, node: Node, inputs: list[Value]) -> Sequence[Value]:
        is_handle = [new.dtype is not old.dtype for new, old in zip(inputs, node.inputs, strict=True)]
        if not any(is_handle):
            return self._copy(node, inputs)
        if node.bodies:
            return self._control_flow(node, inputs, is_handle)
        add, int64 = Builder(self._graph, node), dtypes.int64
        if node.type == "AddN" and sum(is_handle) == 1:
            return [self._sum(add, inputs.pop(is_handle.index(True)), inputs)]
        if node.type not in LIST_OPS or any(is_handle[1:]) or any(index.dims != () for index in inputs[1:2]):
            raise _Unsuitable
        _check_items(node.outputs[0])
        if node.type == "TensorListLength":
            return [add("Cast", _length(add, inputs[0]), DstT=dtypes.int32)]
        if node.type == "TensorListGetItem":
            return [self._read(add, node, *inputs[:2])]
        return [add(handles.RESIZE if node.type == "TensorListResize" else handles.STORE, *inputs, dtype=int64)]

    def _copy(self, node: Node, inputs: list[Value]) -> list[Value]:
        outputs = add_copy(self._graph, node, inputs)
        if node.type == "TensorListReserve" and inputs[1].dims == ():
            self._sparse[outputs[0]] = inputs[1], []
        elif node.type == "TensorListSetItem" and inputs[0] in self._sparse and inputs[1].dims == ():
            length, entries = self._sparse[inputs[0]]
            self._sparse[outputs[0]] = length, [*entries, inputs[1:]]
        return outputs

    def _sum(self, add: Builder, handle: Value, terms: list[Value]) -> Value:
        for term in terms:
            if term not in self._sparse:
                raise _Unsuitable
            length, entries = self._sparse[term]
            length = add("Cast", length, dtype=dtypes.int64, DstT=dtypes.int64)
            longest = add("Maximum", _length(add, handle), length, dtype=dtypes.int64)
            handle = add(handles.RESIZE, handle, longest, dtype=dtypes.int64)
            for entry in entries:
                handle = add(handles.STORE, handle, *entry, dtype=dtypes.int64)
        return handle

    def _read(self, add: Builder, node: Node, handle: Value, index: Value) -> Value:
        items, shape, [result] = as_list(node.inputs[0].static), node.inputs[2].static, node.outputs
        dims, wanted = items.item.dims if items.item else result.dims, wanted_dims(shape)
        is_settled = shape.value is not None and are_compatible(dims, wanted)
        if not (is_settled and is_known(dims)) or result.dims != dims or items.dtype not in (None, result.dtype):
            raise _Unsuitable
        settings = {"allows_gaps": is_known(wanted), "item_bytes": math.prod(dims) * result.dtype.size}
        address = add(handles.LOCATE, handle, index, dtype=dtypes.int64, **settings)
        if items.item is None:
            return add("BroadcastTo", Value.constant(np.zeros((), result.dtype._numpy)), dims)
        return add(handles.LOAD, address, dims=dims)

    def _control_flow(self, node: Node, inputs: list[Value], is_handle: list[bool]) -> list[Value]:
        bodies = [_translated(old, list(map(_feed_like, old.feeds, is_handle[1:]))) for old in node.bodies]
        if not node.is_loop:
            for body in bodies[1:]:
                _check_same_kind(bodies[0].results, body.results)
            return add_branches(self._graph, bodies, inputs, node.op)
        [old], [body], carried = node.bodies, bodies, node.settings["carried"]
        _check_same_kind([*body.feeds[:carried], *old.results[1 + carried :]], body.results[1:])
        return add_loop(self._graph, body, carried, inputs, node.op)
