"""One kind of run, for a fixed list of fetches and of fed tensors, and the plans that it moves through.

It starts on a general plan, which takes any shapes that the feeds allow. Shapes that recur get a plan of their own,
in which all arithmetic on shapes is folded away. When that has done enough work, it is compiled.

Runs of many shapes count their work together as well. Once that is enough, a step with loops gets one compiled plan for
all shapes. In any other, each shape has only to repay planning, since the kernels are shared.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import allocating, out_of_memory
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.passes.lower import Modes
from rtensor._engine.passes.parts import Part
from rtensor._engine.runtime import tiers
from rtensor._engine.runtime.feeds import check_shapes, fed_array
from rtensor._engine.runtime.placement import Placement
from rtensor._engine.runtime.plan import Plan, StalePlan
from rtensor._engine.runtime.planner import Level, PlanBudget, Planner, SessionState
from rtensor._engine.runtime.split_plan import SplitPlan
from rtensor._engine.runtime.transactions import copy_of

_SHAPES_KEPT = 64
_ARRAY = np.ndarray


def _forms(arrays: Sequence[Array]) -> tuple[list[Dims], list[bool]]:
    """Their shapes, and whether each is stored by columns."""
    return [array.shape for array in arrays], [array.flags.fnc for array in arrays]


class _Metered:
    """A plan with control flow, which tells when its bodies have done enough work, counting from `work`."""

    def __init__(self, budget: PlanBudget, work: float, planner: Planner, when_hot: Callable[[], None]) -> None:
        self._run, self.explain, self._enough = budget.plan.run, budget.plan.explain, budget.work
        self.work = work
        self._planner, self._meter, self._when_hot = planner, planner.state.meter, when_hot

    def run(self, arrays: Sequence[Any]) -> list[Any]:
        before = self._meter.work
        results = self._run(arrays)
        work = self._meter.work - before
        self.work += work
        self._planner.work += work
        if self.work >= self._enough:
            self._when_hot()
        return results


class _Track:
    """The plan in use for one set of feed shapes, and the runs left until the next."""

    plan: Plan | SplitPlan | _Metered
    _budget: PlanBudget | None = None

    def __init__(self, planner: Planner, *shapes: tuple[int, ...]) -> None:
        check_shapes(planner.fed, shapes)
        self.planner = planner
        self._policy = planner.state.policy
        starts_compiled = self._policy == "always" or planner.placement is not None
        #: Of the present plan and of the next.
        self.level = self._next = Level.COMPILED if starts_compiled else Level.NUMPY
        self.runs_left = 0.0
        planner.shapes_seen += 1
        if not starts_compiled:
            self._follow(planner.general)

    def resume(self) -> None:
        """Before a run that follows one of other shapes."""
        planner, budget = self.planner, self._budget
        if self.level is not Level.NUMPY or budget is None or budget.runs == math.inf:
            return
        planner.work += budget.run_work
        if planner.is_hot and planner.has_loops:
            self.runs_left, self._next = 0, Level.SHARED
        elif planner.is_hot:
            self.runs_left = min(self.runs_left, budget.warm_runs)

    def advance(self, arrays: Sequence[Array]) -> None:
        level = self._next
        try:
            self._follow(self.planner.plan_at(level, *_forms(arrays)))
        except Exception as error:
            if self._policy == "never" or self.planner.state.must_compile or self.planner.placement:
                raise
            self._follow(PlanBudget((self._budget or self.planner.general).plan, math.inf, math.inf))
            self.planner.work = -math.inf  # nor does the step get hot again
            tiers.warn_of_failure(error)
        else:
            self.level, self._next = level, Level.COMPILED

    def _follow(self, budget: PlanBudget) -> None:
        work = self.plan.work if self._budget and isinstance(self.plan, _Metered) else 0
        self._budget, self.plan = budget, budget.plan
        self.runs_left = budget.runs
        if budget.work < math.inf:
            self.plan = _Metered(budget, work, self.planner, self._compile_next)

    def _compile_next(self) -> None:
        self.runs_left, self._next = 0, Level.COMPILED

    def describe(self) -> str:
        if self.planner.placement:
            return "Tier 1: compiled, for a GPU."
        return "Tier 0: NumPy, because RTENSOR_JIT is never." if self._policy == "never" else self.level.value


class Step:
    def __init__(
        self,
        fetches: Sequence[Tensor | Operation],
        fed: Sequence[Tensor],
        state: SessionState,
        placement: Placement | None = None,
        modes: Modes = (),
        finished: Collection[Operation] | None = None,
    ) -> None:
        # An array of just this dtype is fed as it is. Strings always need a look.
        self._feeds = [(x, None if x.dtype._numpy.hasobject else x.dtype._numpy) for x in fed]
        self._new_planner = functools.partial(Planner, fetches, fed, state, placement, modes, finished)
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._track_for = functools.lru_cache(_SHAPES_KEPT)(functools.partial(_Track, self._new_planner()))
        #: The shapes of the last run and their track. Comparing them is quicker than a look-up.
        self._last: tuple[list[tuple[int, ...]] | None, Any] = None, None

    def run(self, values: Collection[Any]) -> list[Any]:
        """One result per fetch, given one value per fed tensor. This is the hot path of every program."""
        arrays, shapes = [], []
        try:
            for value, (tensor, dtype) in zip(values, self._feeds):  # noqa: B905 (strict costs a tenth of a small step)
                if type(value) is not _ARRAY or value.dtype is not dtype:
                    value = fed_array(tensor, value)
                arrays.append(value)
                shapes.append(value.shape)
            last_shapes, track = self._last
            if shapes != last_shapes:
                track = self._track_for(*shapes)
                track.resume()
                self._last = shapes, track
            if track.runs_left <= 0:
                track.advance(arrays)
        except MemoryError as error:
            raise out_of_memory(error) from None
        track.runs_left -= 1
        plan: Plan | SplitPlan | _Metered = track.plan
        try:
            return plan.run(arrays)
        except StalePlan:
            self._forget_plans()
        except Exception as error:
            explained = plan.explain(error)
            raise explained from explained.__cause__
        return self.run(arrays)

    @allocating
    def trace(self, values: Collection[Any], is_trial: bool) -> tuple[list[Any], str, list[Part]]:
        """Run on the tier reached so far: the results, that tier in words, and the timed parts in order.

        A trial works on a copy of the variables.
        """
        arrays = [fed_array(tensor, value) for value, (tensor, _) in zip(values, self._feeds, strict=True)]
        track = self._track_for(*(array.shape for array in arrays))
        store = track.planner.state.store
        plan, parts = track.planner.timed(*_forms(arrays), track.level, copy_of(store) if is_trial else store)
        results = plan.run_explained(*arrays)
        return results, track.describe(), sorted((part for part in parts if part.start), key=lambda part: part.start)


class StepPerMode:
    """A step with a flag among its feeds. Each value of the flag has its own plans, without the other's branches."""

    def __init__(self, fed: Sequence[Tensor], index: int, make: Callable[[list[Tensor], Modes], Any]) -> None:
        self._flag, self._index, others = fed[index], index, [*fed[:index], *fed[index + 1 :]]
        self._step_for = functools.cache(lambda value: make(others, ((fed[index], value),)))

    def _chosen(self, values: Collection[Any]) -> tuple[Any, list[Any]]:
        others = list(values)
        if type(value := others.pop(self._index)) is not bool:
            check_shapes([self._flag], [(value := fed_array(self._flag, value)).shape])
        return self._step_for(bool(value)), others

    def run(self, values: Collection[Any]) -> Any:
        step, others = self._chosen(values)
        return step.run(others)

    def trace(self, values: Collection[Any], is_trial: bool) -> Any:
        step, others = self._chosen(values)
        return step.trace(others, is_trial)
