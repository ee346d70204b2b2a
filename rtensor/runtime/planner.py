"""Building the plans of one kind of run."""

from __future__ import annotations

import dataclasses
import functools
import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rtensor.core.dims import Dims
from rtensor.core.operation import Operation
from rtensor.core.tensor import Tensor
from rtensor.passes import optimize
from rtensor.passes.graph import PlanGraph
from rtensor.passes.lower import lower
from rtensor.passes.parts import Part
from rtensor.runtime import tiers
from rtensor.runtime.control import give_kernels
from rtensor.runtime.plan import Plan
from rtensor.runtime.store import Store

if TYPE_CHECKING:
    from rtensor.jit.groups import Compiler


class Workplace:
    """What the plans of one session share."""

    def __init__(self, threads: int) -> None:
        self.store = Store()
        self.policy = tiers.jit_policy()
        self._threads = threads

    @functools.cached_property
    def compiler(self) -> Compiler:
        from rtensor.jit.groups import Compiler  # a short script never gets here

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return Compiler(self._threads if self._threads > 0 else cores)


class Planner:
    def __init__(self, fetches: Sequence[Tensor | Operation], fed: Sequence[Tensor], workplace: Workplace) -> None:
        self._fetches = fetches
        self.fed = fed
        self.workplace = workplace

    def _graph(self, shapes: Sequence[Dims]) -> PlanGraph:
        graph = lower(self._fetches, dict(zip(self.fed, shapes, strict=True)), self.workplace.store.shape_of)
        optimize(graph)
        give_kernels(graph)
        return graph

    @functools.cached_property
    def general(self) -> Plan:
        return Plan(self._graph([tensor._dims for tensor in self.fed]), self.workplace.store)

    def specialized(self, shapes: Sequence[Dims], compiled: bool) -> tuple[Plan, float]:
        """A plan for these shapes, and the number of runs after which to compile it."""
        graph = self._graph(shapes)
        if compiled:
            self.workplace.compiler.compile(graph)
        return Plan(graph, self.workplace.store), math.inf if compiled else tiers.runs_before_compiling(graph.nodes)

    def timed(self, shapes: Sequence[Dims], compiled: bool, store: Store) -> tuple[Plan, list[Part]]:
        """A plan for one run, and the parts in which it notes its times."""
        graph, compiler = self._graph(shapes), self.workplace.compiler if compiled else None
        parts: list[Part] = []
        if compiler:
            compiler.compile(graph, parts)
        for node in graph.nodes:
            if node.type != "Fused" and (kernel := node.definition.kernel):
                parts.append(Part([node], reason=compiler.excuse(node) if compiler else ""))
                node.definition = dataclasses.replace(node.definition, kernel=functools.partial(parts[-1].call, kernel))
        return Plan(graph, store), parts
