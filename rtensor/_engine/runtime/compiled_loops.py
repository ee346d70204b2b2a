"""A loop that is compiled when it runs, for the shapes of one turn. Its length and those of its lists stay open."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from rtensor._engine.compiler.handles import HEADER, memories_for
from rtensor._engine.compiler.use_handles import with_handles
from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, is_known, loosen
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.inference import SMALL
from rtensor._engine.core.lists import ListStatic, StackedList, TensorList, as_list
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.passes.bodies import add_copy
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.runtime.plan import Plan

#: Compiles a graph. If the loop of the given op cannot be compiled whole, its parts are.
Compile: TypeAlias = Callable[[PlanGraph, Operation | None], PlanGraph]
#: When lists outgrow their room, the loop starts again with this many times as much.
_GROWTH = 2
#: A write further than this beyond the end leaves a list of mostly gaps, which take no room in a `TensorList`.
_LONGEST_LEAP = 2**20


def sizes_among_feeds(body: PlanGraph) -> set[Value]:
    """The integers and truths whose values may decide a shape in the body."""
    deciding: set[Value] = set()
    for node in reversed(body.nodes):
        for inner in node.bodies:
            found = sizes_among_feeds(inner)
            deciding.update(outer for outer, feed in zip(node.inputs[1:], inner.feeds, strict=True) if feed in found)
        if node.bodies or node.definition.describe or node.definition.known_value:
            continue
        if deciding.intersection(node.outputs):
            deciding.update(node.inputs)
        elif not (node.is_checked or _is_index(node)):
            slots = node.definition.slots(len(node.inputs))
            deciding.update(value for slot, value in zip(slots, node.inputs, strict=True) if slot.decides_shape)
    return {feed for feed in body.feeds if feed in deciding and (feed.dtype.is_integer or feed.dtype.is_bool)}


def _is_index(node: Node) -> bool:
    return node.type == "StridedSlice" and is_known(node.outputs[0].dims)


def signature(x: Any, is_size: bool) -> Hashable:
    """All that a compiled loop assumes of an input: a shape, a size's value, or what the items of a list share."""
    if isinstance(x, TensorList):
        return _items_of(x)
    return (x.shape, x.tobytes()) if is_size and x.size <= SMALL else x.shape


def _items_of(items: TensorList) -> tuple[np.dtype[Any] | None, Dims] | None:
    """Their dtype and shape, of which nothing is told for lists of lists; `None` if there are only gaps."""
    if isinstance(items, StackedList):
        return (items.rows.dtype, items.rows.shape[1:]) if items.length else None
    first = next(items.some(), None)
    if first is None or isinstance(first, TensorList):
        return None if first is None else (None, None)
    return first.dtype, functools.reduce(loosen, {item.shape for item in items.written().values()})


def _describe(x: Any, declared: Static, is_size: bool) -> Static:
    if not isinstance(x, TensorList):
        if declared.value is not None:
            return declared
        return Static.of(np.array(x)) if is_size and x.size <= SMALL else Static(x.shape)
    if (items := _items_of(x)) is None:
        return ListStatic(None, None)
    dtype, dims = items
    return declared if dtype is None else ListStatic(None, Static(dims), dtypes.as_dtype(dtype))


class CompiledLoop:
    """For inputs with the signatures of these, and for any state that turns make of them."""

    def __init__(self, node: Node, inputs: Sequence[Any], is_size: Sequence[bool], compile: Compile) -> None:
        described = map(_describe, inputs, (value.static for value in node.inputs[1:]), is_size)
        feeds = [Value(old.dtype, known) for old, known in zip(node.inputs[1:], described, strict=True)]
        add_copy(graph := PlanGraph([]), node, [Value(dtypes.bool, Static(())), *feeds])
        [self._loop], self._compile = graph.nodes, compile
        [self._body] = self._loop.bodies
        #: The items that a list which grows has room for.
        self._room = 16
        self._whole = self._with_handles()
        self._ordinary = None if self._whole else self._on_lists()

    def _with_handles(self) -> Plan | None:
        has_lists = any(value.dtype is dtypes.variant for value in self._loop.inputs + self._loop.outputs)
        if not has_lists or (graph := with_handles(self._loop)) is None:
            return None
        return None if any(node.bodies for node in self._compile(graph, None).nodes) else Plan(graph, None)

    def _on_lists(self) -> Plan:
        """The loop on `TensorList`s, which are left to Python."""
        graph = PlanGraph([Value(x.dtype, x.static) for x in (self._loop.inputs[0], *self._body.feeds)])
        graph.results = list(add_copy(graph, self._loop, graph.feeds[:]))
        return Plan(self._compile(graph, self._loop.op), None)

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        """The outputs of a loop that takes at least one turn."""
        if (whole := self._whole) and (results := self._run_on_handles(whole, inputs)) is not None:
            return results
        self._ordinary = self._ordinary or self._on_lists()
        results = self._ordinary.run_explained(np.True_, *inputs)
        self._whole = None  # what it declined was no error, so it would do so again
        return results

    def _run_on_handles(self, plan: Plan, inputs: Sequence[Any]) -> list[Any] | None:
        """`None` if the code declines. It has no effects, so it can always start again."""
        carried = self._loop.settings["carried"]
        records = self._loop.outputs[carried:]
        values, given = [*self._body.feeds, *records], [*inputs, *(TensorList(0) for _ in records)]
        changed = {x for x, y in zip(values[:carried], self._body.results[1:], strict=False) if x is not y}
        changed.update(records)
        lists = {place: value for place, value in enumerate(values) if value.dtype is dtypes.variant}
        room = max([self._room, *(given[place].length for place in lists)])
        failure: OpError | None = None
        while True:
            needs = [(given[place], as_list(x.static), room if x in changed else 0) for place, x in lists.items()]
            try:
                memories = dict(zip(lists, memories_for(needs), strict=True))
            except MemoryError:
                return None
            feeds = [memories[place].handle if place in memories else x for place, x in enumerate(given)]
            try:
                results = plan.run_explained(np.True_, *feeds)
            except OpError as error:
                wanted = max(memory.wanted for memory in memories.values())
                if room < wanted <= max(_GROWTH * room, _LONGEST_LEAP):
                    self._room = room = max(wanted, _GROWTH * room)
                elif failure:
                    return None
                else:
                    failure = error
            else:
                if failure:  # the code would have declined again, so this came from a signal's handler
                    raise failure
                by_header = {memory.handle[HEADER]: memory for memory in memories.values()}
                pairs = zip(results, self._loop.outputs, strict=True)
                return [by_header[x[HEADER]].list_for(x) if y.dtype is dtypes.variant else x for x, y in pairs]
