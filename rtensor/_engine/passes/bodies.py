"""Control flow in a plan. Each body is a plan graph of its own, specialised to what is known of its node's inputs.

    If, Case   inputs: selector, *captured      feeds: *captured          results: *outputs, `None` where not made
    While      inputs: go, *state, *captured    feeds: *state, *captured  results: go, *state, *recorded

A loop's condition is evaluated before it and at the end of its body, so `go` is just a value. Its outputs are the last
state, and a list for each recorded value. Variables and random streams that a body changes are part of the state.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.lists import ListStatic, in_common, without_value
from rtensor._engine.core.opdef import OpDef, many
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Static
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.turns import count_turns, fits


def _definition(op_type: str) -> OpDef:
    """`trim_bodies` drops these nodes where it can, and the runtime gives each a kernel."""
    return OpDef(
        op_type, (many("input"),), lambda *inputs, **settings: [], outputs=("T", ...), has_effects=True,
        self_checking=True,
    )  # fmt: skip


_DEFINITIONS = {op_type: _definition(op_type) for op_type in ("If", "Case", "While")}


def _specialized(template: PlanGraph, known: Sequence[Static], loops: dict[Node, Node]) -> PlanGraph:
    """A copy of a body, given more about its feeds.

    `loops` has the copies of inner loops from a try that was given up. Without them, each level of nesting would
    double the work.
    """
    graph = PlanGraph([Value(feed.dtype, static) for feed, static in zip(template.feeds, known, strict=True)])

    def translate(node: Node, inputs: list[Value]) -> list[Value]:
        if (old := loops.get(node)) and all(map(_is_same, old.inputs, inputs)):
            again = dataclasses.replace(old, inputs=inputs)
            return graph.append(again, [x.dtype for x in old.outputs], [x.static for x in old.outputs])
        outputs = add_copy(graph, node, inputs)
        if node.is_loop:
            loops[node] = graph.nodes[-1]
        return outputs

    transcribe(template, graph, translate)
    return graph


def _is_same(old: Value, new: Value) -> bool:
    left, right = old.static, new.static
    if left is right or isinstance(left, ListStatic) or isinstance(right, ListStatic):
        return left is right or (in_common(left, right) is left and in_common(right, left) is right)
    pairs = ((left.value, right.value), (left.partial, right.partial))
    return left.dims == right.dims and all(
        x is y or (x is not None and y is not None and np.array_equal(x, y)) for x, y in pairs
    )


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
    if node.is_loop:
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
    branches = [_specialized(template, [value.static for value in captured], {}) for template in templates]
    columns = [list(filter(None, column)) for column in zip(*(branch.results for branch in branches), strict=True)]
    outputs = [without_value(functools.reduce(in_common, (value.static for value in column))) for column in columns]
    node = Node(_DEFINITIONS[op.type], inputs, {}, op, bodies=branches)
    return graph.append(node, [column[0].dtype for column in columns], outputs)


def add_loop(graph: PlanGraph, template: PlanGraph, carried: int, inputs: list[Value], op: Operation) -> list[Value]:
    """The state is assumed to stay as it starts, and the assumption is loosened until a turn bears it out."""
    start, captured = inputs[1 : 1 + carried], [value.static for value in inputs[1 + carried :]]
    state = [without_value(value.static) for value in start]
    inner_loops: dict[Node, Node] = {}
    while True:
        body = _specialized(template, state + captured, inner_loops)
        results = list(filter(None, body.results[1:]))
        before, state = state, [in_common(known, value.static) for known, value in zip(state, results, strict=False)]
        if state == before:
            break
    turns, counters = count_turns(body, inputs[0], start)
    for index, counter in counters.items():
        if turns.exact is not None and fits(last := counter.first + counter.step * turns.exact, start[index]):
            state[index] = Static.of(np.array(last, start[index].dtype._numpy))
    records = [ListStatic(turns.exact, without_value(x.static), x.dtype, turns.most) for x in results[carried:]]
    node = Node(_DEFINITIONS["While"], inputs, {"carried": carried, "turns": turns}, op, bodies=[body])
    return graph.append(node, [value.dtype for value in start] + [dtypes.variant] * len(records), state + records)


def trim_bodies(graph: PlanGraph, optimize: Callable[[PlanGraph], None]) -> None:
    """Optimise each body, without the outputs that nothing reads; then drop the inputs that it does not read.

    A gradient asks for many values only for their shapes. Where those are known, this saves recording them.
    """
    wanted, live = set(graph.exits()), []
    for node in reversed(graph.nodes):
        if node.bodies:
            is_read = [value in wanted and not value.is_constant for value in node.outputs]
            if not any(is_read) and not node.effects():
                continue
            _trim(node, is_read, optimize)
        wanted.update(node.inputs)
        live.append(node)
    graph.nodes = live[::-1]


def _trim(node: Node, is_read: list[bool], optimize: Callable[[PlanGraph], None]) -> None:
    carried = node.settings.get("carried", 0)
    stays = [True] * carried + is_read[carried:]
    node.outputs = list(compress(node.outputs, stays))
    used: set[Value] = set()
    for body in node.bodies:
        body.results = list(compress(body.results, [True, *stays] if node.is_loop else stays))
        optimize(body)
        used.update(body.exits(), *(inner.inputs for inner in body.nodes))
    columns = list(zip(*(body.feeds for body in node.bodies), strict=True))[carried:]
    stays = [True] * carried + [any(x in used and not x.is_constant for x in column) for column in columns]
    node.inputs = list(compress(node.inputs, [True, *stays]))
    for body in node.bodies:
        body.feeds = list(compress(body.feeds, stays))
