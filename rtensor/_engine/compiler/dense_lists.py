"""Lists as buffers, so that a loop which reads and writes them can run as machine code, with no allocation.

A list that has only gaps tells nothing of its items. It stays a placeholder until it meets a list that does.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.compiler import buffers
from rtensor._engine.compiler.buffers import Layout
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import is_known
from rtensor._engine.core.lists import as_list
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Static
from rtensor._engine.ops.list_kernels import wanted_dims
from rtensor._engine.passes.bodies import add_branches, add_copy, add_loop, transcribe
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value

#: The most room to set aside for turns that a loop may never take.
_SPARE_BYTES = 64 * 2**20


class _Unsuitable(Exception):
    """A list's size is not known, or a turn would cost more than its own items."""


def use_buffers(graph: PlanGraph, optimize: Callable[[PlanGraph], None], obstacle: Callable[[Node], object]) -> None:
    """Make buffers of the lists in a graph with loops, if every node that uses them can then be compiled."""
    nodes = list(graph.all_nodes())
    has_lists = any(value.dtype is dtypes.variant for node in nodes for value in node.outputs)
    if has_lists and any(node.is_loop for node in nodes) and (dense := _with_buffers(graph)):
        optimize(dense)
        if not any(_uses_buffers(node) and obstacle(node) for node in dense.nodes):
            vars(graph).update(vars(dense))


def _uses_buffers(node: Node) -> bool:
    return any(other.type in (buffers.READ.type, buffers.WRITE.type) for other in node.with_inner())


def _with_buffers(graph: PlanGraph) -> PlanGraph | None:
    """A copy of the graph with buffers for all its lists, if that can be."""
    dense = PlanGraph([Value(feed.dtype, feed.static) for feed in graph.feeds])
    translator = _Translator(dense, is_repeated=False)
    try:
        entering = [translator.converted(buffers.TO_BUFFER, feed, feed, graph) for feed in dense.feeds]
        feeds, dense.feeds = dense.feeds, entering
        transcribe(graph, dense, translator.translate)
        dense.feeds = feeds
        pairs = zip(dense.results, graph.results, strict=True)
        dense.results = [new and old and translator.converted(buffers.TO_LIST, new, old, graph) for new, old in pairs]
    except _Unsuitable:
        return None
    return dense


def _layout(known: Static) -> Layout | None:
    """`None` for a list that has only gaps."""
    items = as_list(known)
    if items.item is None:
        return None
    inner = _layout(items.item) if items.dtype is dtypes.variant else None
    dtype, dims = (inner.dtype, inner.dims) if inner else (items.dtype, items.item.dims)
    if not items.bound or dtype is None or dtype._numpy.hasobject or not is_known(dims) or 0 in dims:
        raise _Unsuitable
    layout = Layout(dtype, items.bound, dims, inner, is_bound=items.length is None)
    if layout.is_bound and layout.flags * dtype.size > _SPARE_BYTES:
        raise _Unsuitable
    return layout


def _feed_for(old: Value) -> Value:
    """A feed like `old`, which is a buffer if that is a list."""
    if old.dtype is not dtypes.variant:
        return Value(old.dtype, old.static)
    layout = _layout(old.static)
    return Value(layout.dtype, Static(layout.dims)) if layout else _constant(0)


def _constant(number: Any, dtype: dtypes.DType = dtypes.int64) -> Value:
    return Value.constant(np.array(number, dtype._numpy))


class _Translator:
    def __init__(self, graph: PlanGraph, is_repeated: bool) -> None:
        self._graph, self._is_repeated = graph, is_repeated
        self._add: Builder
        #: For a list of a few items among gaps, as the gradient of reads is: each index and item.
        self._entries: dict[Value, list[list[Value]]] = {}

    def _filled(self, number: int, dtype: dtypes.DType, count: int) -> Value:
        return self._add("BroadcastTo", _constant(number, dtype), [count], dtype=dtype)

    def _write(self, layout: Layout, *inputs: Value, adds: bool = False) -> Value:
        return self._add(buffers.WRITE, *inputs, dtype=layout.dtype, layout=layout, adds=adds)

    def _conformed(self, new: Value, old: Value, like: Static) -> Value:
        """`new`, which stands for `old`, as a buffer of zeros if it has only gaps and `like` has more."""
        if old.dtype is not dtypes.variant or _layout(old.static) or not (layout := _layout(like)):
            return new
        return self._filled(0, layout.dtype, *layout.dims)

    def converted(self, conversion: OpDef, new: Value, old: Value, graph: PlanGraph) -> Value:
        """A feed or a result, across the boundary where lists are `TensorList`s."""
        if old.dtype is not dtypes.variant:
            return new
        self._add, layout = Builder(self._graph, graph.nodes[0]), _layout(old.static)
        if layout is None and conversion is buffers.TO_LIST:
            raise _Unsuitable
        dtype = dtypes.variant if conversion is buffers.TO_LIST or layout is None else layout.dtype
        return self._add(conversion, new, dtype=dtype, layout=layout) if layout else _constant(0)

    def translate(self, node: Node, inputs: list[Value]) -> Sequence[Value]:
        self._add = Builder(self._graph, node)
        if node.bodies:
            return self._loop(node, inputs) if node.is_loop else self._branches(node, inputs)
        if not node.definition.describe:
            return add_copy(self._graph, node, inputs)
        if node.outputs[0].dtype is not dtypes.variant:
            return self._read(node, *inputs)
        layout = _layout(node.outputs[0].static)
        return [self._build(node, layout, inputs) if layout else _constant(0)]

    def _read(self, node: Node, buffer: Value, *others: Value) -> list[Value]:
        layout, result = _layout(node.inputs[0].static), node.outputs[0]
        if layout is None or not others:
            raise _Unsuitable
        is_get = node.type == "TensorListGetItem"
        needs_item = not is_known(wanted_dims(others[is_get].static))
        if is_get and others[0].dims == () and result.dims == layout.item_dims:
            return [self._add(buffers.READ, buffer, others[0], layout=layout, needs_item=needs_item)]
        if layout.is_bound:
            raise _Unsuitable
        if needs_item:
            self._add(buffers.TRIAL_READ, buffer, 0, layout=layout, needs_item=True)
        items, rows, dims = self._add.part(buffer, 0, layout.flags), layout.rows, layout.item_dims
        if node.type == "TensorListStack" and result.dims == (rows, *dims):
            return [self._add.reshape(items, rows, *dims)]
        if node.type == "TensorListConcatV2" and dims:
            return [self._add.reshape(items, rows * dims[0], *dims[1:]), _constant([dims[0]] * rows)]
        raise _Unsuitable

    def _build(self, node: Node, layout: Layout, inputs: list[Value]) -> Value:
        first, known = node.inputs[0], node.outputs[0].static
        if node.type == "TensorListGetItem" and inputs[1].dims == ():
            return self._add(
                buffers.READ, *inputs[:2], dtype=layout.dtype, layout=_layout(first.static), needs_item=False
            )
        if node.type == "TensorListResize" and _layout(first.static) == layout:
            return inputs[0]
        if node.type == "TensorListFromTensor":
            parts = self._add.reshape(inputs[0], layout.flags), self._filled(1, layout.dtype, layout.rows)
            return self._add("ConcatV2", *parts, 0, dtype=layout.dtype)
        if node.type == "TensorListSetItem" and inputs[1].dims == ():
            entry = [inputs[1], self._conformed(inputs[2], node.inputs[2], as_list(known).item or known)]
            buffer = self._conformed(inputs[0], first, known)
            written = self._write(layout, buffer, *entry)
            if buffer is not inputs[0]:
                self._entries[written] = [entry]
            return written
        if node.type == "AddN":
            terms = [new for new, old in zip(inputs, node.inputs, strict=True) if _layout(old.static)]
            terms.sort(key=self._entries.__contains__)
            return functools.reduce(functools.partial(self._sum, layout), terms)
        raise _Unsuitable

    def _sum(self, layout: Layout, total: Value, term: Value) -> Value:
        if term not in self._entries:
            if self._is_repeated:
                raise _Unsuitable
            return self._add("AddV2", total, term, dtype=layout.dtype)
        earlier = self._entries.get(total)
        for entry in self._entries[term]:
            total = self._write(layout, total, *entry, adds=True)
        if earlier:
            self._entries[total] = earlier + self._entries[term]
        return total

    def _body(self, node: Node, old: PlanGraph, wanted: Sequence[Value]) -> tuple[PlanGraph, _Translator]:
        """A body whose first results have the layouts of `wanted`, and its translator."""
        body = PlanGraph(list(map(_feed_for, old.feeds)))
        translator = _Translator(body, self._is_repeated or node.is_loop)
        transcribe(old, body, translator.translate)
        translator._add = Builder(body, node)
        for index, (new, before, like) in enumerate(zip(body.results, old.results, wanted, strict=False)):
            body.results[index] = new and before and translator._conformed(new, before, like.static)
        return body, translator

    def _branches(self, node: Node, inputs: list[Value]) -> list[Value]:
        branches = [self._body(node, branch, node.outputs)[0] for branch in node.bodies]
        return add_branches(self._graph, branches, inputs, node.op)

    def _loop(self, node: Node, inputs: list[Value]) -> list[Value]:
        """Each record becomes a buffer in the state, which a counter of its own fills."""
        [old], carried = node.bodies, node.settings["carried"]
        state = old.feeds[:carried]
        body, inner = self._body(node, old, [node.inputs[0], *state])
        olds = zip(inputs[1:], node.inputs[1:], state, strict=False)
        start = [self._conformed(new, before, feed.static) for new, before, feed in olds]
        recorded, body.results = list(filter(None, body.results[1 + carried :])), body.results[: 1 + carried]
        feeds = [turn := Value(dtypes.int64, Static(()))]
        start.append(_constant(0))
        body.results.append(inner._add("AddV2", turn, 1, dtype=dtypes.int64))
        for item, record in zip(recorded, node.outputs[carried:], strict=True):
            layout = _layout(record.static)
            assert layout is not None
            feeds.append(Value(layout.dtype, Static(layout.dims)))
            start.append(self._add(buffers.ROOM, dtype=layout.dtype, layout=layout))
            body.results.append(inner._write(layout, feeds[-1], turn, item))
        body.feeds[carried:carried] = feeds
        outputs = add_loop(self._graph, body, len(start), [inputs[0], *start, *inputs[1 + carried :]], node.op)
        return outputs[:carried] + outputs[carried + 1 :]
