"""Control flow in a plan. Each body is a plan graph of its own, specialised to what is known of its node's inputs.

    If, Case   inputs: selector, *captured      feeds: *captured          results: *outputs, `None` where not made
    While      inputs: go, *state, *captured    feeds: *state, *captured  results: go, *state, *recorded

A loop's condition is evaluated before it and at the end of its body, so `go` is just a value. Its outputs are the last
state, and a list for each recorded value. Variables and random streams that a body changes are part of the state.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from rtensor.core import dtypes
from rtensor.core.lists import ListStatic, in_common, without_value
from rtensor.core.opdef import OpDef, many
from rtensor.core.operation import Operation
from rtensor.core.static import Static
from rtensor.passes.graph import Node, PlanGraph, Value


def _definition(op_type: str) -> OpDef:
    """`trim_bodies` drops these nodes where it can, and the runtime gives each a kernel."""
    return OpDef(
        op_type, (many("input"),), lambda *inputs, **settings: [], outputs=("T", ...), has_effects=True,
        self_checking=True,
    )  # fmt: skip


_DEFINITIONS = {op_type: _definition(op_type) for op_type in ("If", "Case", "While")}


def specialized(template: PlanGraph, known: Sequence[Static]) -> PlanGraph:
    """A copy of a body, given more about its feeds."""
    graph = PlanGraph([Value(feed.dtype, static) for feed, static in zip(template.feeds, known, strict=True)])
    transcribe(template, graph, functools.partial(add_copy, graph))
    return graph


def transcribe(
    template: PlanGraph, graph: PlanGraph, translate: Callable[[Node, list[Value]], Sequence[Value]]
) -> None:
    """Fill `graph`, which has its feeds, with what `translate` makes of each node of `template` and its new inputs."""
    made = dict(zip(template.feeds, graph.feeds, strict=True)) | {read.value: read.value for read in template.reads}

    def find(value: Value) -> Value:
        if value not in made:
            made[value] = Value(value.dtype, value.static)  # a constant, of which each graph needs its own
        return made[value]

    for node in template.nodes:
        made.update(zip(node.outputs, translate(node, list(map(find, node.inputs))), strict=True))
    graph.reads = template.reads
    graph.results = [value and find(value) for value in template.results]
    graph.writes = {variable: find(value) for variable, value in template.writes.items()}
    graph.kept = list(map(find, template.kept))


def add_copy(graph: PlanGraph, node: Node, inputs: list[Value]) -> list[Value]:
    if node.type == "While":
        return add_loop(graph, node.bodies[0], node.settings["carried"], inputs, node.op)
    if node.bodies:
        return add_branches(graph, node.bodies, inputs, node.op)
    return graph.add(node.definition, inputs, node.settings, [value.dtype for value in node.outputs], node.op)


def chosen_branch(selector: np.ndarray | np.generic, count: int) -> int:
    number = int(not selector.item()) if selector.dtype == bool else int(selector.item())
    return number if 0 <= number < count else count - 1


def add_branches(graph: PlanGraph, templates: Sequence[PlanGraph], inputs: list[Value], op: Operation) -> list[Value]:
    selector, *captured = inputs
    if (known := selector.static.value) is not None and known.size == 1:
        template = templates[chosen_branch(known, len(templates))]
        if all(template.results):
            inlined = PlanGraph(captured)
            transcribe(template, inlined, functools.partial(add_copy, graph))
            graph.kept += inlined.kept
            return list(filter(None, inlined.results))
    branches = [specialized(template, [value.static for value in captured]) for template in templates]
    columns = [list(filter(None, column)) for column in zip(*(branch.results for branch in branches), strict=True)]
    outputs = [without_value(functools.reduce(in_common, (value.static for value in column))) for column in columns]
    node = Node(_DEFINITIONS[op.type], inputs, {}, op, bodies=branches)
    return graph.append(node, [column[0].dtype for column in columns], outputs)


def add_loop(graph: PlanGraph, template: PlanGraph, carried: int, inputs: list[Value], op: Operation) -> list[Value]:
    """The state is assumed to stay as it starts, and the assumption is loosened until a turn bears it out."""
    start, captured = inputs[1 : 1 + carried], [value.static for value in inputs[1 + carried :]]
    state = [without_value(value.static) for value in start]
    while True:
        body = specialized(template, state + captured)
        results = list(filter(None, body.results[1:]))
        before, state = state, [in_common(known, value.static) for known, value in zip(state, results, strict=False)]
        if state == before:
            break
    turns, counters = _count_turns(body, start)
    for index, counter in counters.items():
        if turns.exact is not None and _fits(last := counter.first + counter.step * turns.exact, start[index]):
            state[index] = Static.of(np.array(last, start[index].dtype._numpy))
    records = [ListStatic(turns.exact, without_value(x.static), x.dtype, turns.most) for x in results[carried:]]
    node = Node(_DEFINITIONS["While"], inputs, {"carried": carried, "turns": turns}, op, bodies=[body])
    return graph.append(node, [value.dtype for value in start] + [dtypes.variant] * len(records), state + records)


class Turns(NamedTuple):
    """How often a loop's body runs, as far as its counters tell."""

    exact: int | None
    most: int | None


class _Counter(NamedTuple):
    first: int
    step: int


def _integer(value: Value) -> int | None:
    known = value.static.value
    return int(known) if known is not None and known.ndim == 0 and value.dtype.is_integer else None


def _fits(number: int, like: Value) -> bool:
    return bool(like.dtype.min <= number <= like.dtype.max)


def _count_turns(body: PlanGraph, start: Sequence[Value]) -> tuple[Turns, dict[int, _Counter]]:
    """The turns, and by their place in the state the integers that start at a constant and move by one."""
    counters, by_value = {}, {}
    for index, (initial, feed, result) in enumerate(zip(start, body.feeds, body.results[1:], strict=False)):
        node, first = result and result.node, _integer(initial)
        is_step = node and node.type in ("Add", "AddV2", "Sub") and node.inputs[0] is feed
        if node and is_step and first is not None and (step := _integer(node.inputs[1])):
            counters[index] = by_value[result] = _Counter(first, -step if node.type == "Sub" else step)
    limits, pending = [], list(filter(None, body.results[:1]))
    while pending:
        node = pending.pop().node
        if node and node.type == "LogicalAnd":
            pending += node.inputs
        else:
            limits.append(_turns_allowed(node, by_value.get) if node else None)
    most = min((limit for limit in limits if limit is not None), default=None)
    return Turns(None if None in limits else most, most), counters


#: For each comparison of a counter with a limit: the direction in which it ends, and whether the limit itself passes.
_COMPARISONS = {"Less": (1, 0), "LessEqual": (1, 1), "Greater": (-1, 0), "GreaterEqual": (-1, 1)}


def _turns_allowed(test: Node, counter_of: Callable[[Value], _Counter | None]) -> int | None:
    if test.type not in _COMPARISONS:
        return None
    direction, extra = _COMPARISONS[test.type]
    counter, limit = counter_of(test.inputs[0]), _integer(test.inputs[1])
    if counter is None or limit is None or counter.step * direction < 0:
        return None
    count = max(0, -(-((limit - counter.first) * direction + extra) // abs(counter.step)))
    return count if _fits(counter.first + count * counter.step, test.inputs[0]) else None


def trim_bodies(graph: PlanGraph, optimize: Callable[[PlanGraph], None]) -> None:
    """Optimise each body, without the outputs that nothing reads; then drop the inputs that it does not read.

    A gradient asks for many values only for their shapes. Where those are known, this saves recording them.
    """
    wanted, live = set(graph.exits()), []
    for node in reversed(graph.nodes):
        if node.bodies:
            is_read = [value in wanted and not value.is_constant for value in node.outputs]
            if not any(is_read) and not any(map(_has_effects, node.bodies)):
                continue
            _trim(node, is_read, optimize)
        wanted.update(node.inputs)
        live.append(node)
    graph.nodes = live[::-1]


def _has_effects(body: PlanGraph) -> bool:
    return any(node.definition.has_effects and not node.bodies for node in body.all_nodes())


def _trim(node: Node, is_read: list[bool], optimize: Callable[[PlanGraph], None]) -> None:
    carried = node.settings.get("carried", 0)
    stays = [True] * carried + is_read[carried:]
    node.outputs = list(compress(node.outputs, stays))
    used: set[Value] = set()
    for body in node.bodies:
        body.results = list(compress(body.results, [True] * (node.type == "While") + stays))
        optimize(body)
        used.update(body.exits(), *(inner.inputs for inner in body.nodes))
    columns = list(zip(*(body.feeds for body in node.bodies), strict=True))[carried:]
    stays = [True] * carried + [any(x in used and not x.is_constant for x in column) for column in columns]
    node.inputs = list(compress(node.inputs, [True, *stays]))
    for body in node.bodies:
        body.feeds = list(compress(body.feeds, stays))
