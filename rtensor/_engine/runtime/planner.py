"""Building the plans of one kind of run."""

from __future__ import annotations

import copy
import dataclasses
import enum
import functools
import itertools
import math
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.graph import Node, PlanGraph
from rtensor._engine.passes.layouts import is_view_of_feed
from rtensor._engine.passes.lower import Modes, lower
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.split import calls_outside, split_after_calls
from rtensor._engine.runtime import tiers
from rtensor._engine.runtime.control import Meter
from rtensor._engine.runtime.pipeline import CPU, NUMPY, Target, Tier, finish, optimize, prepare
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.plan import Plan
from rtensor._engine.runtime.split_plan import SplitPlan
from rtensor._engine.runtime.store import Store

if TYPE_CHECKING:
    from rtensor._engine.compiler.groups import Compiler


class SessionState:
    """What the plans of one session share."""

    def __init__(self, threads: int) -> None:
        self.store = Store()
        self.policy = tiers.jit_policy()
        #: Whether the user asked for compiled code, so that a run fails if there can be none.
        self.must_compile = self.policy == "always"
        self._threads = threads
        self.meter = Meter(functools.partial(self._compile_loop, None) if self.policy == "auto" else None)

    def without_compiler(self) -> SessionState:
        """The same variables, for plans that stay on NumPy."""
        state = copy.copy(self)
        state.policy, state.must_compile, state.meter = "never", False, Meter(None)
        return state

    @functools.cached_property
    def compiler(self) -> Compiler:
        from rtensor._engine.compiler.cpu.compiler import CpuCompiler  # a short script never gets here

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return CpuCompiler(self._threads if self._threads > 0 else cores)

    def cpu_target(self, parts: list[Part] | None = None, own_loop: Operation | None = None) -> Target:
        compiler, is_eager = self.compiler, self.must_compile or parts is not None
        meter = Meter(functools.partial(self._compile_loop, parts), is_hot=True, is_eager=is_eager, own_loop=own_loop)
        return Target(CPU, meter, compiler.obstacle, lambda x: None if compiler.obstacle(x) else compiler, parts=parts)

    def _compile_loop(self, parts: list[Part] | None, graph: PlanGraph, own_loop: Operation | None) -> PlanGraph:
        optimize(graph)
        finish(graph, target := self.cpu_target(parts, own_loop))
        if parts is not None:
            _add_timers(graph, target, parts, lambda node: Part([node], reason=self.compiler.reason_not_compiled(node)))
        return graph


def _add_timers(graph: PlanGraph, target: Target, parts: list[Part], part_for: Callable[[Node], Part]) -> None:
    """Have each node that stays on NumPy note its time in a new part. Compiled code does so by itself."""
    for node in graph.nodes:
        is_compiled_later = node.is_deferred and target.meter.is_hot
        if (
            node.type != "Fused"
            and not (is_compiled_later or is_view_of_feed(node))
            and (kernel := node.definition.kernel)
        ):
            parts.append(part_for(node))
            node.definition = dataclasses.replace(node.definition, kernel=functools.partial(parts[-1].call, kernel))


class Level(enum.Enum):
    """How much of a plan is compiled, with its description."""

    NUMPY = "Tier 0: NumPy, until this run has been repeated often enough to repay compiling."
    SHARED = "Tier 1: compiled, for any shapes."
    COMPILED = "Tier 1: compiled."


class PlanBudget(NamedTuple):
    """A plan, and when to move on from it: after so many runs, or so much work inside its loops and branches."""

    plan: Plan | SplitPlan
    runs: float
    work: float
    #: The work of one run, but for its bodies.
    run_work: float = 0
    #: In place of `runs`, once the step is hot.
    warm_runs: float = math.inf


class Planner:
    def __init__(
        self,
        fetches: Sequence[Tensor | Operation],
        fed: Sequence[Tensor],
        state: SessionState,
        placement: Placement | None,
        modes: Modes = (),
        finished: Collection[Operation] | None = None,
    ) -> None:
        self._fetches, self._modes, self._finished = fetches, modes, finished
        self.placement = placement
        self.fed = fed
        self.state = state
        #: The work of the runs so far, whatever their shapes, and how many sets of shapes there have been.
        self.work, self.shapes_seen = 0.0, 0
        self._work_when_hot, self.has_loops = math.inf, False

    def _graph(self, shapes: Sequence[Dims], tier: Tier, by_columns: Sequence[bool] = ()) -> PlanGraph:
        graph = lower(
            self._fetches, dict(zip(self.fed, shapes, strict=True)), self.state.store, self._modes, self._finished
        )
        prepare(graph, tier, list(itertools.compress(graph.feeds, by_columns)))
        return graph

    def _plan(self, graph: PlanGraph, store: Store, finished: Callable[[PlanGraph], PlanGraph]) -> Plan | SplitPlan:
        """`finished` gives the graph to run in place of the whole, or of each part."""
        if not ((graph.reads or graph.writes) and any(map(calls_outside, graph.nodes))):
            return Plan(finished(graph), store)
        split = split_after_calls(graph)
        return SplitPlan(split._replace(first=finished(split.first), second=finished(split.second)), store)

    def _on_numpy(self, graph: PlanGraph, runs: float, warm_runs: float = math.inf) -> PlanBudget:
        can_heat = self.state.policy == "auto" and any(node.bodies for node in graph.nodes)
        work, run_work = tiers.work_before_compiling(graph) if can_heat else math.inf, tiers.work_of(graph)
        plan = self._plan(graph, self.state.store, functools.partial(finish, target=self._target(compiled=False)))
        return PlanBudget(plan, runs, work, run_work, warm_runs)

    def _target(self, compiled: bool, parts: list[Part] | None = None) -> Target:
        if not compiled:
            return Target(NUMPY, self.state.meter)
        if self.placement:
            from rtensor._engine.runtime import gpu_plans

            return gpu_plans.target(self.placement, self._compiler_beside_gpus, parts)
        return self.state.cpu_target(parts)

    def _compiler_beside_gpus(self, node: Node) -> Compiler | None:
        """An op that asks for the CPU is compiled too. Those that only fall back on it are too few to repay LLVM."""
        assert self.placement is not None
        if node.op in self.placement.gpus or self.state.policy == "never" or self.state.compiler.obstacle(node):
            return None
        return self.state.compiler if self._can_load_code else None

    @functools.cached_property
    def _can_load_code(self) -> bool:
        from rtensor._engine.compiler.cpu import machine

        try:
            machine.require_executable_memory()
        except OSError:
            return False
        return True

    def _part_for(self, node: Node, compiled: bool) -> Part:
        if self.placement and node.op in self.placement.gpus:
            from rtensor._engine.runtime import gpu_plans

            return gpu_plans.part_for(node)
        return Part([node], reason=self.state.compiler.reason_not_compiled(node) if compiled else "")

    @functools.cached_property
    def general(self) -> PlanBudget:
        graph = self._graph(self._any_shapes, NUMPY)
        self._work_when_hot = tiers.work_before_compiling(graph) if self.state.policy == "auto" else math.inf
        self.has_loops = any(node.is_loop for node in graph.all_nodes())
        return self._on_numpy(graph, tiers.runs_before_specializing(graph))

    @property
    def _any_shapes(self) -> list[Dims]:
        return [tensor._dims for tensor in self.fed]

    @property
    def is_hot(self) -> bool:
        """Whether runs of many shapes have together done enough work to repay compiling."""
        return self.shapes_seen > tiers.FEW_SHAPES and self.work >= self._work_when_hot

    @functools.cached_property
    def _shared(self) -> PlanBudget:
        """Compiled for any shapes. Its loops are compiled as they run, each once for all lengths."""
        return self.compiled(self._any_shapes)._replace(runs=tiers.RUNS_ON_SHARED_PLAN)

    def plan_at(self, level: Level, shapes: Sequence[Dims], by_columns: Sequence[bool]) -> PlanBudget:
        """For feeds of these shapes."""
        if level is Level.SHARED:
            return self._shared
        return self.compiled(shapes, by_columns) if level is Level.COMPILED else self.specialized(shapes)

    def specialized(self, shapes: Sequence[Dims]) -> PlanBudget:
        """For feeds of these shapes."""
        graph = self._graph(shapes, NUMPY)
        if self.state.policy != "auto":
            return self._on_numpy(graph, math.inf)
        runs, warm_runs = (tiers.runs_before_compiling(graph, is_warm) for is_warm in (False, True))
        return self._on_numpy(graph, warm_runs if self.is_hot else runs - self.general.runs, warm_runs)

    def compiled(self, shapes: Sequence[Dims], by_columns: Sequence[bool] = ()) -> PlanBudget:
        """For feeds of these shapes. It is quickest if `by_columns` tells truly which are stored by columns."""
        target = self._target(compiled=True)
        graph = self._graph(shapes, target.tier, by_columns)
        plan = self._plan(graph, self.state.store, functools.partial(finish, target=target))
        return PlanBudget(plan, math.inf, math.inf)

    def timed(
        self, shapes: Sequence[Dims], by_columns: Sequence[bool], level: Level, store: Store
    ) -> tuple[Plan | SplitPlan, list[Part]]:
        """A plan for one run, and the parts in which it notes its times."""
        parts: list[Part] = []
        compiled = level is not Level.NUMPY
        target = self._target(compiled, parts)
        if level is Level.SHARED:
            shapes, by_columns = self._any_shapes, ()

        def with_timers(graph: PlanGraph) -> PlanGraph:
            _add_timers(finish(graph, target), target, parts, functools.partial(self._part_for, compiled=compiled))
            return graph

        return self._plan(self._graph(shapes, target.tier, by_columns), store, with_timers), parts
