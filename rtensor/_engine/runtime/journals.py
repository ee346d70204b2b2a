"""Compiling a loop whose body has effects, such as `py_func` or `Print`.

Compiled code may decline at any point, and the loop then starts again. So each call notes its outcome in a journal, and
a second try reads it there. A position in the journal is part of the state, and passes from call to call, which keeps
them in order. The loop stops whenever the journal is full, and goes on with an empty one.

Only a call tells the shapes of a `py_func`'s results. The code assumes those seen so far, and is made again if it errs.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, is_known, loosen
from rtensor._engine.core.errors import OpError, Refusal
from rtensor._engine.core.inference import check_arrays, output_shapes
from rtensor._engine.core.lists import TensorList
from rtensor._engine.core.opdef import OpDef, many
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.passes.bodies import add_branches, add_copy, add_loop, transcribe
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.split import calls_outside
from rtensor._engine.runtime.compiled_loops import Compile, CompiledLoop, signature

#: Positions count bytes. An entry takes this many beside its arrays.
_ENTRY_BYTES, _JOURNAL_BYTES = 400, 2**22
_CODES_KEPT = 8
_SHAPE, _BYTES = operator.attrgetter("shape"), operator.attrgetter("nbytes")
#: The loop's first inputs after `go`, which are the position and whether to go on.
_OWN_STATE = 2

_Shapes = dict[Operation, tuple[Dims, ...]]
#: For a position and an op, the results of its call or the error.
_Journal = dict[tuple[int, Operation], list[Any] | Exception]


def needs_journal(loop: Node) -> bool:
    """Whether it has calls that a journal can take. One in an inner loop could fill a journal of any size."""
    calls = [node for node in loop.bodies[0].all_nodes() if calls_outside(node)]
    return bool(calls) and all(not node.is_loop and (node.bodies or _is_plain_call(node)) for node in calls)


def _is_plain_call(node: Node) -> bool:
    definition = node.definition
    touches_run = definition.writes or definition.supplies_input or definition.enqueues
    return not touches_run and all(value.dtype in dtypes.COMPILED for value in node.outputs)


class JournaledLoop:
    """Like a `CompiledLoop`."""

    def __init__(self, node: Node, inputs: Sequence[Any], is_size: Sequence[bool], compile: Compile) -> None:
        self._node, self._compile, self._is_size = node, compile, [*[False] * _OWN_STATE, *is_size, False, False]
        self._journals: dict[int, _Journal] = {}  # one for each run in progress
        self._numbers = itertools.count()
        self._limit = 1  # the first journal takes one call, so that shapes are learnt early
        self._seen: _Shapes = {}
        self._codes: dict[Hashable, CompiledLoop] = {}
        self._code_for(_extended(inputs, 0, 0), {})

    def _code_for(self, inputs: Sequence[Any], assumed: _Shapes) -> CompiledLoop:
        """The shapes of the state count too: they may come from calls that were made outside of a journal."""
        key = *map(signature, inputs, self._is_size), *assumed.items()
        if (code := self._codes.get(key)) is None:
            loop = _Threading(self._journals, assumed, self._seen).loop(self._node)
            code = CompiledLoop(loop, inputs, self._is_size, self._compile)
            self._codes = dict([*self._codes.items(), (key, code)][-_CODES_KEPT:])
        return code

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        carried, number = self._node.settings["carried"], next(self._numbers)
        state, goes_on, pieces = inputs[:carried], True, []
        try:
            while goes_on:
                self._journals[number] = {}
                _, goes_on, *results = self._fill_journal([*state, *inputs[carried:]], number)
                state = results[:carried]
                pieces.append(results[carried:])
        finally:
            self._journals.pop(number, None)
        return [*state, *map(TensorList.joined, zip(*pieces, strict=True))]

    def _fill_journal(self, inputs: Sequence[Any], number: int) -> list[Any]:
        limit, self._limit = self._limit, _JOURNAL_BYTES
        if limit > 1:  # each stop copies the lists
            limit += sum(map(_list_bytes, inputs))
        inputs = _extended(inputs, number, limit)
        while True:
            assumed = dict(self._seen)
            try:
                return self._code_for(inputs, assumed).run(inputs)
            except OpError:
                if assumed == self._seen:
                    raise


def _extended(inputs: Sequence[Any], journal: int, limit: int) -> list[Any]:
    return [np.int64(0), np.True_, *inputs, np.int64(journal), np.int64(limit)]


def _list_bytes(x: Any) -> int:
    return x.length * max(getattr(x.get(0), "nbytes", 0), _ENTRY_BYTES) if isinstance(x, TensorList) and x.length else 0


def _integer() -> Value:
    return Value(dtypes.int64, Static(()))


class _Threading:
    """Makes a copy of a loop in which a position passes through all calls."""

    def __init__(self, journals: dict[int, _Journal], assumed: _Shapes, seen: _Shapes) -> None:
        self._journals, self._assumed, self._seen = journals, assumed, seen

    def loop(self, node: Node) -> Node:
        body = self._body(node.bodies[0])
        (position, journal, *feeds), (end, again, *results) = body.feeds, body.results
        add, limit, goes_on = Builder(body, node), _integer(), Value(dtypes.bool, Static(()))
        has_room = add("Less", end, limit, dtype=dtypes.bool)
        body.feeds = [position, goes_on, *feeds, journal, limit]
        body.results = [add("LogicalAnd", again, has_room, dtype=dtypes.bool), end, again, *results]
        inputs = [node.inputs[0], _integer(), Value(dtypes.bool, Static(())), *node.inputs[1:], _integer(), _integer()]
        add_loop(graph := PlanGraph([]), body, _OWN_STATE + node.settings["carried"], inputs, node.op)
        return graph.nodes[0]

    def _body(self, old: PlanGraph) -> PlanGraph:
        """Its first feeds are the position and the journal's number, and its first result is the next position."""
        graph = PlanGraph([Value(feed.dtype, feed.static) for feed in old.feeds])
        start, journal = _integer(), _integer()
        position, checked = start, list[Value]()

        def translate(node: Node, inputs: list[Value]) -> list[Value]:
            nonlocal position
            if not calls_outside(node):
                if node.effects() and "seed2" not in node.settings:  # what reads a check's inputs is scheduled after it
                    checked.extend(x for x in inputs if x.dtype in dtypes.COMPILED and is_known(x.dims))
                return add_copy(graph, node, inputs)
            if checked:
                [position] = graph.add(_AFTER, [position, *checked], {}, [dtypes.int64], node.op)
                checked.clear()
            if node.bodies:
                branches = list(map(self._body, node.bodies))
                position, *outputs = add_branches(graph, branches, [inputs[0], position, journal, *inputs[1:]], node.op)
            else:
                position, *outputs = self._call(graph, node, position, journal, inputs)
            return outputs

        transcribe(old, graph, translate)
        graph.feeds[:0], graph.results[:0] = [start, journal], [position]
        return graph

    def _call(self, graph: PlanGraph, node: Node, position: Value, journal: Value, inputs: list[Value]) -> list[Value]:
        op, run = node.op, _runner(node)
        if len(inputs) == 1 and (maker := inputs[0].node) and maker.type == "StringFormat":  # text has no place in code
            inputs, run = maker.inputs, functools.partial(_with_text, run, _runner(maker))
        is_learnt = all(value.dims is None for value in node.outputs)
        assumed = self._assumed.get(op, (None,) * len(node.outputs))
        keep: Callable[[Any], Any] = np.asarray if node.definition.allocates else np.array

        def kernel(xp: Any, position: Any, journal: Any, *arrays: Any) -> list[Any]:
            entries, key = self._journals[int(journal)], (int(position), op)
            if (results := entries.get(key)) is None:
                try:
                    results = entries[key] = list(map(keep, run(xp, *arrays)))
                except Exception as error:
                    results = entries[key] = error
            if isinstance(results, Exception):
                raise results
            if is_learnt and (shapes := tuple(map(_SHAPE, results))) != assumed:
                self._seen[op] = tuple(map(loosen, self._seen.get(op, shapes), shapes))
                if tuple(map(loosen, assumed, shapes)) != assumed:
                    raise Refusal("gave results of new shapes")
            return [np.int64(sum(map(_BYTES, results), key[0] + _ENTRY_BYTES)), *results]

        def shapes_of(position: Static, journal: Static, *known: Static) -> list[Dims]:
            found = assumed if is_learnt else output_shapes(node.definition, known, node.settings)
            return [(), *found]

        definition = OpDef(
            node.type, (many("input"),), shapes_of, kernel, outputs=("T", ...), has_effects=True, is_repeatable=True,
            self_checking=True,
        )  # fmt: skip
        return graph.add(
            definition, [position, journal, *inputs], {}, [dtypes.int64, *(y.dtype for y in node.outputs)], op
        )


def _runner(node: Node) -> Callable[..., list[Any]]:
    """The node's kernel with its settings and checks, giving a list."""
    definition, types = node.definition, [value.dtype for value in node.outputs]

    def run(xp: Any, *arrays: Any) -> list[Any]:
        assert definition.kernel is not None
        if not definition.self_checking:
            check_arrays(definition, node.settings, types, *arrays)
        results = definition.kernel(xp, *arrays, **node.settings)
        return results if definition.returns_list else [results]

    return run


def _with_text(write: Callable[..., list[Any]], describe: Callable[..., list[Any]], xp: Any, *arrays: Any) -> list[Any]:
    return write(xp, np.array(describe(xp, *arrays)[0], object))


_AFTER = OpDef("After", (many("input"),), lambda *inputs: (), lambda xp, position, *others: position)
