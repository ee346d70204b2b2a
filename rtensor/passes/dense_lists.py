"""Lists as buffers, so that a loop which reads and writes them can run as machine code, with no allocation.

A list that has only gaps tells nothing of its items. It stays a placeholder until it meets a list that does.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import is_known
from rtensor.core.lists import as_list
from rtensor.core.opdef import REGISTRY, OpDef
from rtensor.core.static import Static
from rtensor.ops._list_kernels import wanted_dims
from rtensor.passes import buffers
from rtensor.passes.bodies import add_branches, add_copy, add_loop, transcribe
from rtensor.passes.buffers import Layout
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.picks import part_of
from rtensor.passes.simplify import reshaped

#: The most room to set aside for turns that a loop may never take.
_SPARE_BYTES = 64 * 2**20


class _Unsuitable(Exception):
    """A list's size is not known, or a turn would cost more than its own items."""


def with_dense_lists(graph: PlanGraph) -> PlanGraph | None:
    """A copy of the graph with buffers for all its lists, if that can be."""
    dense = PlanGraph([Value(feed.dtype, feed.static) for feed in graph.feeds])
    builder = _Builder(dense, is_repeated=False)
    try:
        entering = [builder.converted(buffers.TO_BUFFER, feed, feed, graph) for feed in dense.feeds]
        feeds, dense.feeds = dense.feeds, entering
        transcribe(graph, dense, builder.translate)
        dense.feeds = feeds
        pairs = zip(dense.results, graph.results, strict=True)
        dense.results = [new and old and builder.converted(buffers.TO_LIST, new, old, graph) for new, old in pairs]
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


def _stand_in(old: Value) -> Value:
    """A feed in the place of `old`."""
    if old.dtype is not dtypes.variant:
        return Value(old.dtype, old.static)
    layout = _layout(old.static)
    return Value(layout.dtype, Static(layout.dims)) if layout else _constant(0)


def _constant(number: Any, dtype: dtypes.DType = dtypes.int64) -> Value:
    return Value.constant(np.array(number, dtype._numpy))


class _Builder:
    def __init__(self, graph: PlanGraph, is_repeated: bool) -> None:
        self._graph, self._is_repeated = graph, is_repeated
        self._node: Node
        #: For a list of a few items among gaps, as the gradient of reads is: each index and item.
        self._entries: dict[Value, list[list[Value]]] = {}

    def _add(self, op: str | OpDef, dtype: dtypes.DType, *inputs: Value, **settings: Any) -> Value:
        definition = REGISTRY[op] if isinstance(op, str) else op
        return self._graph.add(definition, list(inputs), settings, [dtype], self._node.op)[0]

    def _filled(self, number: int, dtype: dtypes.DType, count: int) -> Value:
        return self._add("BroadcastTo", dtype, _constant(number, dtype), _constant([count]))

    def _conformed(self, new: Value, old: Value, like: Static) -> Value:
        """`new`, which stands for `old`, as a buffer of zeros if it has only gaps and `like` has more."""
        if old.dtype is not dtypes.variant or _layout(old.static) or not (layout := _layout(like)):
            return new
        return self._filled(0, layout.dtype, *layout.dims)

    def converted(self, conversion: OpDef, new: Value, old: Value, graph: PlanGraph) -> Value:
        """A feed or a result, across the boundary where lists are `TensorList`s."""
        if old.dtype is not dtypes.variant:
            return new
        self._node, layout = graph.nodes[0], _layout(old.static)
        if layout is None and conversion is buffers.TO_LIST:
            raise _Unsuitable
        dtype = dtypes.variant if conversion is buffers.TO_LIST or layout is None else layout.dtype
        return self._add(conversion, dtype, new, layout=layout) if layout else _constant(0)

    def translate(self, node: Node, inputs: list[Value]) -> Sequence[Value]:
        self._node = node
        if node.bodies:
            return self._loop(node, inputs) if node.type == "While" else self._branches(node, inputs)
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
            return [self._add(buffers.READ, layout.dtype, buffer, others[0], layout=layout, needs_item=needs_item)]
        if layout.is_bound:
            raise _Unsuitable
        if needs_item:
            self._add(buffers.TRIAL_READ, layout.dtype, buffer, _constant(0), layout=layout, needs_item=True)
        items, rows, dims = part_of(self._graph, node, buffer, 0, layout.flags), layout.rows, layout.item_dims
        if node.type == "TensorListStack" and result.dims == (rows, *dims):
            return [reshaped(self._graph, node, items, result.dims)]
        if node.type == "TensorListConcatV2" and dims:
            return [reshaped(self._graph, node, items, (rows * dims[0], *dims[1:])), _constant([dims[0]] * rows)]
        raise _Unsuitable

    def _build(self, node: Node, layout: Layout, inputs: list[Value]) -> Value:
        first, known = node.inputs[0], node.outputs[0].static
        if node.type == "TensorListGetItem" and inputs[1].dims == ():
            return self._add(buffers.READ, layout.dtype, *inputs[:2], layout=_layout(first.static), needs_item=False)
        if node.type == "TensorListResize" and _layout(first.static) == layout:
            return inputs[0]
        if node.type == "TensorListFromTensor":
            parts = reshaped(self._graph, node, inputs[0], (layout.flags,)), self._filled(1, layout.dtype, layout.rows)
            return self._add("ConcatV2", layout.dtype, *parts, _constant(0))
        if node.type == "TensorListSetItem" and inputs[1].dims == ():
            entry = [inputs[1], self._conformed(inputs[2], node.inputs[2], as_list(known).item or known)]
            buffer = self._conformed(inputs[0], first, known)
            written = self._add(buffers.WRITE, layout.dtype, buffer, *entry, layout=layout, adds=False)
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
            return self._add("AddV2", layout.dtype, total, term)
        earlier = self._entries.get(total)
        for entry in self._entries[term]:
            total = self._add(buffers.WRITE, layout.dtype, total, *entry, layout=layout, adds=True)
        if earlier:
            self._entries[total] = earlier + self._entries[term]
        return total

    def _body(self, old: PlanGraph, wanted: Sequence[Value], repeats: bool) -> tuple[PlanGraph, _Builder]:
        """A body whose first results have the layouts of `wanted`, and its builder."""
        body = PlanGraph(list(map(_stand_in, old.feeds)))
        builder = _Builder(body, self._is_repeated or repeats)
        transcribe(old, body, builder.translate)
        builder._node = self._node
        for index, (new, before, like) in enumerate(zip(body.results, old.results, wanted, strict=False)):
            body.results[index] = new and before and builder._conformed(new, before, like.static)
        return body, builder

    def _branches(self, node: Node, inputs: list[Value]) -> list[Value]:
        branches = [self._body(branch, node.outputs, repeats=False)[0] for branch in node.bodies]
        return add_branches(self._graph, branches, inputs, node.op)

    def _loop(self, node: Node, inputs: list[Value]) -> list[Value]:
        """Each record becomes a buffer in the state, which a counter of its own fills."""
        [old], carried = node.bodies, node.settings["carried"]
        state = old.feeds[:carried]
        body, inner = self._body(old, [node.inputs[0], *state], repeats=True)
        olds = zip(inputs[1:], node.inputs[1:], state, strict=False)
        start = [self._conformed(new, before, feed.static) for new, before, feed in olds]
        recorded, body.results = list(filter(None, body.results[1 + carried :])), body.results[: 1 + carried]
        feeds = [turn := Value(dtypes.int64, Static(()))]
        start.append(_constant(0))
        body.results.append(inner._add("AddV2", dtypes.int64, turn, _constant(1)))
        for item, record in zip(recorded, node.outputs[carried:], strict=True):
            layout = _layout(record.static)
            assert layout is not None
            feeds.append(Value(layout.dtype, Static(layout.dims)))
            start.append(self._add(buffers.ROOM, layout.dtype, layout=layout))
            body.results.append(
                inner._add(buffers.WRITE, layout.dtype, feeds[-1], turn, item, layout=layout, adds=False)
            )
        body.feeds[carried:carried] = feeds
        outputs = add_loop(self._graph, body, len(start), [inputs[0], *start, *inputs[1 + carried :]], node.op)
        return outputs[:carried] + outputs[carried + 1 :]
