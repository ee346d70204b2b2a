"""Running If, Case and While from Python, with a plan for each body.

A loop counts its work. If one run of it does enough to repay compiling, its remaining turns are planned afresh, for the
very shapes that its values have, and compiled.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.deadlines import deadline
from rtensor._engine.core.dims import is_known, loosen, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.inference import SMALL
from rtensor._engine.core.lists import ListStatic, TensorList, as_list, in_common
from rtensor._engine.core.static import Static
from rtensor._engine.passes.bodies import add_copy, chosen_branch
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.turns import Turns
from rtensor._engine.runtime import tiers
from rtensor._engine.runtime.plan import Plan


class Meter:
    """The work that bodies have done on NumPy, and what compiles a graph, if that is allowed."""

    def __init__(self, compile: Callable[[PlanGraph], PlanGraph] | None) -> None:
        self.work = 0.0
        self.compile = compile


def give_kernels(graph: PlanGraph, meter: Meter) -> None:
    """Give each node with bodies its kernel. That reads the node when it first runs, so passes may still follow."""
    for node in graph.all_nodes():
        if node.bodies:
            kernel = _Loop(node, meter) if node.is_loop else _Branches(node, meter)
            node.definition = dataclasses.replace(node.definition, kernel=kernel)


def _single(selector: Any) -> Any:
    if selector.size != 1:
        raise Refusal(f"needs a scalar for its condition, but got shape {show(selector.shape)}")
    return selector


class _Branches:
    def __init__(self, node: Node, meter: Meter) -> None:
        self._node, self._meter = node, meter
        self._plans: dict[int, tuple[Plan, float]] = {}

    def __call__(self, xp: Any, selector: Any, *captured: Any) -> list[Any]:
        number = chosen_branch(_single(selector), len(self._node.bodies))
        if number not in self._plans:
            self._plans[number] = Plan(branch := self._node.bodies[number], None), tiers.work_of(branch)
        plan, work = self._plans[number]
        self._meter.work += work
        results = zip(plan.run_explained(*captured), self._node.outputs, strict=True)
        return [_stand_in(value) if result is None else result for result, value in results]


def _stand_in(value: Value) -> Any:
    """For a record of another branch. Nothing uses more of it than its shape."""
    if value.dtype is dtypes.variant:
        return TensorList(as_list(value.static).length or 0)
    dims = value.dims if is_known(value.dims) else tuple(size or 0 for size in value.dims or ())
    return np.broadcast_to(np.zeros((), value.dtype._numpy), dims)


class _Loop:
    def __init__(self, node: Node, meter: Meter) -> None:
        self._node, self._meter = node, meter

    @functools.cached_property
    def _turn(self) -> tuple[Plan, float, float]:
        """The plan of a turn, its work, and the work after which to compile."""
        [body] = self._node.bodies
        return Plan(body, None), tiers.work_of(body), tiers.work_before_compiling(body)

    def __call__(self, xp: Any, go: Any, *inputs: Any, carried: int, turns: Turns) -> list[Any]:
        (plan, work, budget), meter = self._turn, self._meter
        state, captured = list(inputs[:carried]), inputs[carried:]
        records: list[list[Any]] = [[] for _ in self._node.outputs[carried:]]
        is_timed = deadline.end is not None
        compile_after = meter.work + budget if meter.compile else math.inf
        if (turns.exact or 0) * work > budget and meter.compile:
            meter.work += (turns.exact or 0) * work  # there is no need to wait and see
        while go if type(go) is np.bool_ else _single(go):
            if is_timed:
                deadline.check()
            if meter.work > compile_after and (rest := self._compiled([np.True_, *state, *captured])):
                results = rest.run_explained(np.True_, *state, *captured)
                for record, later in zip(records, results[carried:], strict=True):
                    record += map(later.get, range(later.length))
                state = results[:carried]
                break
            meter.work += work
            go, *state = plan.run_explained(*state, *captured)
            for record in reversed(records):
                record.append(state.pop())
        return [*state, *map(TensorList.of, records)]

    def _compiled(self, inputs: list[Any]) -> Plan | None:
        """A plan for the remaining turns. After one failure, the session's loops stay on NumPy."""
        if self._meter.compile is None:
            return None
        graph = PlanGraph([Value(old.dtype, _describe(x)) for old, x in zip(self._node.inputs, inputs, strict=True)])
        graph.results = list(add_copy(graph, self._node, graph.feeds[:]))
        try:
            return Plan(self._meter.compile(graph), None)
        except Exception as error:
            self._meter.compile = None
            tiers.warn_of_failure(error)
            return None


def _describe(x: Any) -> Static:
    """All that may shape a plan. That includes truths, and small integers, which can be sizes."""
    if not isinstance(x, TensorList):
        return Static.of(np.asarray(x)) if x.dtype.kind in "biu" and x.size <= SMALL else Static(x.shape)
    items = list(x.written().values())
    if not items:
        return ListStatic(x.length, None)
    if isinstance(items[0], TensorList):
        return ListStatic(x.length, functools.reduce(in_common, map(_describe, items)), dtypes.variant)
    dims = functools.reduce(loosen, {item.shape for item in items})
    return ListStatic(x.length, Static(dims), dtypes.as_dtype(items[0].dtype))
