"""Training with an evaluation after checkpoints."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rtensor._engine.core.errors import reject_unsupported
from rtensor.estimator._estimator import Estimator
from rtensor.train.saving_hooks import CheckpointSaverListener


class TrainSpec(NamedTuple):
    """The arguments of `Estimator.train`."""

    input_fn: Callable[..., Any]
    max_steps: int | None = None
    hooks: Iterable[Any] | None = None


class EvalSpec(NamedTuple):
    """The arguments of `Estimator.evaluate`, and the least time between two evaluations."""

    input_fn: Callable[..., Any]
    steps: int | None = 100
    name: str | None = None
    hooks: Iterable[Any] | None = None
    exporters: Any = None
    start_delay_secs: float = 120
    throttle_secs: float = 600


class _Evaluator(CheckpointSaverListener):
    def __init__(self, estimator: Estimator, spec: EvalSpec) -> None:
        self._estimator, self._spec = estimator, spec
        self._is_training, self._time = False, -math.inf
        self.results: dict[str, Any] | None = None

    def _evaluate(self) -> None:
        self._time, spec = time.monotonic(), self._spec
        self.results = self._estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, name=spec.name)

    def after_save(self, session: Any, global_step_value: int) -> None:
        if self._is_training and time.monotonic() - self._time >= self._spec.throttle_secs:
            self._evaluate()
        self._is_training = True  # the first checkpoint comes before any step

    def end(self, session: Any, global_step_value: int) -> None:
        if self.results is None or self.results["global_step"] != global_step_value:
            self._evaluate()


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Any, list[Any]]:
    """Train, and evaluate after checkpoints and at the end. It returns the last metrics, and an empty list."""
    reject_unsupported("EvalSpec", exporters=eval_spec.exporters or None)
    evaluator = _Evaluator(estimator, eval_spec)
    estimator.train(train_spec.input_fn, train_spec.hooks, max_steps=train_spec.max_steps, saving_listeners=[evaluator])
    return evaluator.results, []
