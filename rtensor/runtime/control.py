"""Running If, Case and While from Python, with a plan for each body."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import is_known, show
from rtensor.core.errors import Refusal
from rtensor.core.lists import TensorList, as_list
from rtensor.passes.bodies import chosen_branch
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.runtime.plan import Plan


def give_kernels(graph: PlanGraph) -> None:
    """Give each node with bodies its kernel. That reads the node when it first runs, so passes may still follow."""
    for node in graph.all_nodes():
        if node.bodies:
            kernel = _Loop(node) if node.type == "While" else _Branches(node)
            node.definition = dataclasses.replace(node.definition, kernel=kernel)


def _single(selector: Any) -> Any:
    if selector.size != 1:
        raise Refusal(f"needs a scalar for its condition, but got shape {show(selector.shape)}")
    return selector


class _Branches:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._plans: dict[int, Plan] = {}

    def __call__(self, xp: Any, selector: Any, *captured: Any) -> list[Any]:
        number = chosen_branch(_single(selector), len(self._node.bodies))
        if number not in self._plans:
            self._plans[number] = Plan(self._node.bodies[number], None)
        plan = self._plans[number]
        try:
            results = plan.run(*captured)
        except Exception as error:
            explained = plan.explain(error)
            raise explained from explained.__cause__
        return [_stand_in(value) if x is None else x for x, value in zip(results, self._node.outputs, strict=True)]


def _stand_in(value: Value) -> Any:
    """For a record of another branch. Nothing uses more of it than its shape."""
    if value.dtype is dtypes.variant:
        return TensorList(as_list(value.static).length or 0)
    dims = value.dims if is_known(value.dims) else tuple(size or 0 for size in value.dims or ())
    return np.broadcast_to(np.zeros((), value.dtype._numpy), dims)


class _Loop:
    def __init__(self, node: Node) -> None:
        self._node = node

    @functools.cached_property
    def _plan(self) -> Plan:
        return Plan(self._node.bodies[0], None)

    def __call__(self, xp: Any, go: Any, *inputs: Any) -> list[Any]:
        carried, run = self._node.settings["carried"], self._plan.run
        state, captured = list(inputs[:carried]), inputs[carried:]
        records: list[list[Any]] = [[] for _ in self._node.outputs[carried:]]
        try:
            while go if type(go) is np.bool_ else _single(go):
                go, *state = run(*state, *captured)
                for record in reversed(records):
                    record.append(state.pop())
        except Exception as error:
            explained = self._plan.explain(error)
            raise explained from explained.__cause__
        return [*state, *map(TensorList.of, records)]
