"""One kind of run, for a fixed list of fetches and of fed tensors, and the plans that it moves through.

It starts on a general plan, which takes any shapes that the feeds allow. Shapes that recur get a plan of their own,
in which all arithmetic on shapes is folded away. When that has done enough work, it is compiled.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rtensor.core.operation import Operation
from rtensor.core.tensor import Tensor
from rtensor.passes.parts import Part
from rtensor.runtime import tiers
from rtensor.runtime.feeds import check_shapes, fed_array
from rtensor.runtime.plan import StalePlan
from rtensor.runtime.planner import Planner, Workplace

_SHAPES_KEPT = 64
_ARRAY = np.ndarray


class _Track:
    """The plan in use for one set of feed shapes, and the runs left until the next."""

    def __init__(self, planner: Planner, *shapes: tuple[int, ...]) -> None:
        check_shapes(planner.fed, shapes)
        self.planner, self._shapes = planner, shapes
        self._policy = policy = planner.workplace.policy
        self.runs_left: float = tiers.RUNS_BEFORE_SPECIALIZING
        self._compiles_next = policy == "always"
        self.is_compiled = False
        if policy == "always":
            self.advance()
        else:
            self.plan = planner.general

    def advance(self) -> None:
        self.plan, runs = self.planner.specialized(self._shapes, self._compiles_next)
        self.is_compiled = self._compiles_next
        self.runs_left = math.inf if self._policy == "never" else runs
        self._compiles_next = True

    def describe(self) -> str:
        if self.is_compiled:
            return "Tier 1: compiled."
        if self._policy == "never":
            return "Tier 0: NumPy, because RTENSOR_JIT is never."
        return "Tier 0: NumPy, until this run has been repeated often enough to repay compiling."


class Step:
    def __init__(self, fetches: Sequence[Tensor | Operation], fed: Sequence[Tensor], workplace: Workplace) -> None:
        # An array of just this dtype is fed as it is. Strings always need a look.
        self._feeds = [(x, None if x.dtype._numpy.hasobject else x.dtype._numpy) for x in fed]
        self._new_planner = functools.partial(Planner, fetches, fed, workplace)
        self._forget_plans()

    def _forget_plans(self) -> None:
        self._track_for = functools.lru_cache(_SHAPES_KEPT)(functools.partial(_Track, self._new_planner()))

    def run(self, values: Collection[Any]) -> list[Any]:
        """One result per fetch, given one value per fed tensor. This is the hot path of every program."""
        arrays, shapes = [], []
        for value, (tensor, dtype) in zip(values, self._feeds):  # noqa: B905 (the keyword costs a tenth of a small step)
            if type(value) is not _ARRAY or value.dtype is not dtype:
                value = fed_array(tensor, value)
            arrays.append(value)
            shapes.append(value.shape)
        track = self._track_for(*shapes)
        if track.runs_left <= 0:
            track.advance()
        track.runs_left -= 1
        plan = track.plan
        try:
            return plan.run(*arrays)
        except StalePlan:
            self._forget_plans()
        except Exception as error:
            explained = plan.explain(error)
            raise explained from explained.__cause__
        return self.run(arrays)

    def trace(self, values: Collection[Any], is_trial: bool) -> tuple[list[Any], str, list[Part]]:
        """Run on the tier reached so far: the results, that tier in words, and the timed parts in order.

        A trial works on a copy of the variables.
        """
        arrays = [fed_array(tensor, value) for value, (tensor, _) in zip(values, self._feeds, strict=True)]
        shapes = [array.shape for array in arrays]
        track = self._track_for(*shapes)
        store = track.planner.workplace.store
        plan, parts = track.planner.timed(shapes, track.is_compiled, store.copy() if is_trial else store)
        try:
            results = plan.run(*arrays)
        except Exception as error:
            explained = plan.explain(error)
            raise explained from explained.__cause__
        return results, track.describe(), sorted((part for part in parts if part.start), key=lambda part: part.start)
