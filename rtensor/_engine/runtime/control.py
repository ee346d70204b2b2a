"""Running If, Case and While from Python, with a plan for each body.

A loop counts its work. If one run of it does enough to repay compiling, its remaining turns are compiled for the shapes
that its values have. In a compiled plan, so is a loop whose shapes or lists only a run can tell: at once for the first
signature that it meets, and for each other that recurs when the loop's runs together have repaid planning it.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.deadlines import deadline
from rtensor._engine.core.dims import is_known, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.lists import TensorList, as_list
from rtensor._engine.core.operation import Operation
from rtensor._engine.passes.bodies import chosen_branch
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.turns import Turns
from rtensor._engine.runtime import tiers
from rtensor._engine.runtime.compiled_loops import Compile, CompiledLoop, signature, sizes_among_feeds
from rtensor._engine.runtime.journals import JournaledLoop, needs_journal
from rtensor._engine.runtime.plan import Plan

#: The most signatures for which one loop keeps code, or a count of work.
_SIGNATURES_KEPT = 256


@dataclasses.dataclass
class Meter:
    """The work that bodies have done on NumPy, and what compiles a graph, if that is allowed."""

    compile: Compile | None
    #: Whether the plan around the loops is compiled, so that they have repaid it already.
    is_hot: bool = False
    #: Whether loops are compiled for each new signature at once.
    is_eager: bool = False
    #: The loop for whose signature the plan was made, so that it has nothing more to learn from a run.
    own_loop: Operation | None = None
    work: float = 0.0


def give_kernels(graph: PlanGraph, meter: Meter, obstacle: Callable[[Node], object]) -> None:
    """Give each node with bodies its kernel. That reads the node when it first runs, so passes may still follow."""
    for node in graph.all_nodes():
        if node.is_loop and meter.compile and node.op is not meter.own_loop:
            node.is_deferred = (
                not meter.is_hot or needs_journal(node) or (_has_open_sizes(node) and bool(obstacle(node)))
            )
        if node.bodies:
            kernel = _Loop(node, meter) if node.is_loop else _Branches(node, meter)
            node.definition = dataclasses.replace(node.definition, kernel=kernel)


def _has_open_sizes(loop: Node) -> bool:
    return any(value.dtype is dtypes.variant or not is_known(value.dims) for value in loop.inputs + loop.outputs)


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


@dataclasses.dataclass
class _Variant:
    """A loop's code for inputs of one signature, or the work that NumPy must still do before it gets any."""

    work_left: float
    code: CompiledLoop | JournaledLoop | None = None
    has_run: bool = False


class _Loop:
    def __init__(self, node: Node, meter: Meter) -> None:
        self._node, self._meter = node, meter
        self._variant_for = functools.lru_cache(_SIGNATURES_KEPT)(self._new_variant)
        self._has_code = False
        #: The work of all runs that no compiling has been charged to. A compiled run counts as the last one on NumPy.
        self._credit = self._usual_work = 0.0

    @functools.cached_property
    def _turn(self) -> tuple[Plan, float]:
        """The plan of a turn, and its work."""
        [body] = self._node.bodies
        return Plan(body, None), tiers.work_of(body)

    @functools.cached_property
    def _budget(self) -> float:
        return tiers.work_before_compiling(self._node.bodies[0], is_warm=self._meter.is_hot, is_body=True)

    @functools.cached_property
    def _journal_patience(self) -> float:
        is_weighed = needs_journal(self._node) and not self._meter.is_eager
        return tiers.work_before_journal(self._node.bodies[0]) if is_weighed else 0

    @functools.cached_property
    def _is_size(self) -> list[bool]:
        """For each input after `go`, whether the code is for its very value. That never holds for the state."""
        [body], carried = self._node.bodies, self._node.settings["carried"]
        sizes = sizes_among_feeds(body)
        return [place >= carried and feed in sizes for place, feed in enumerate(body.feeds)]

    def _new_variant(self, *signatures: Hashable) -> _Variant:
        is_paid_for = self._meter.is_eager or not self._meter.is_hot or not self._has_code
        return _Variant(0 if is_paid_for else self._budget)

    def _patience(self, inputs: Sequence[Any], turns: Turns) -> float:
        """The work to do on NumPy in this run of the loop, before a look at its signature."""
        if not (self._node.is_deferred and self._meter.compile) or self._journal_patience == math.inf:
            return math.inf
        if self._meter.is_hot:
            return tiers.work_of_entering(inputs) + self._journal_patience
        if (known := (turns.exact or 0) * self._turn[1]) > self._budget:
            self._meter.work += known  # there is no need to wait and see
        return self._budget

    def __call__(self, xp: Any, go: Any, *inputs: Any, carried: int, turns: Turns) -> list[Any]:
        meter, start, variant = self._meter, self._meter.work, None
        state, captured = list(inputs[:carried]), inputs[carried:]
        records: list[list[Any]] = [[] for _ in self._node.outputs[carried:]]
        is_timed, compile_after = deadline.end is not None, start + self._patience(inputs, turns)
        while go if type(go) is np.bool_ else _single(go):
            if is_timed:
                deadline.check()
            if meter.work >= compile_after:
                variant = variant or self._variant_for(*map(signature, inputs, self._is_size))
                is_due = meter.work - start >= variant.work_left or (variant.has_run and self._credit >= self._budget)
                if is_due and (code := self._code(variant, inputs)):
                    results = code.run([*state, *captured])
                    self._credit += self._usual_work
                    halves = zip(map(TensorList.of, records), results[carried:], strict=True)
                    return [*results[:carried], *map(TensorList.joined, halves)]
            plan, work = self._turn
            meter.work += work
            go, *state = plan.run_explained(*state, *captured)
            for record in reversed(records):
                record.append(state.pop())
        if variant:
            self._usual_work = meter.work - start
            self._credit += self._usual_work
            variant.work_left, variant.has_run = variant.work_left - self._usual_work, True
        return [*state, *map(TensorList.of, records)]

    def _code(self, variant: _Variant, inputs: Sequence[Any]) -> CompiledLoop | JournaledLoop | None:
        """After one failure, the loops that share this one's meter stay on NumPy."""
        if variant.code is None and self._meter.compile:
            try:
                kind = JournaledLoop if needs_journal(self._node) else CompiledLoop
                variant.code = kind(self._node, inputs, self._is_size, self._meter.compile)
            except Exception as error:
                self._meter.compile = None
                tiers.warn_of_failure(error)
            self._credit -= self._budget * self._has_code
            variant.work_left, self._has_code = 0, True
        return variant.code
