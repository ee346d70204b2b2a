"""Training with an evaluation, and exports, after checkpoints."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

from rtensor.estimator._estimator import Estimator, check_positive
from rtensor.estimator._exporters import Exporter, FinalExporter
from rtensor.estimator.spec import checked_hooks
from rtensor.train.saving_hooks import CheckpointSaverListener


def _check(input_fn: Any, **counts: int | None) -> None:
    if not callable(input_fn):
        raise TypeError(f"input_fn must be a function, not {input_fn!r}.")
    check_positive(**counts)


class _Training(NamedTuple):
    input_fn: Callable[..., Any]
    max_steps: int | None
    hooks: tuple[Any, ...]


class TrainSpec(_Training):
    """The arguments of `Estimator.train`."""

    def __new__(
        cls, input_fn: Callable[..., Any], max_steps: int | None = None, hooks: Iterable[Any] | None = None
    ) -> Self:
        _check(input_fn, max_steps=max_steps)
        return super().__new__(cls, input_fn, max_steps, checked_hooks(hooks))


class _Evaluation(NamedTuple):
    input_fn: Callable[..., Any]
    steps: int | None
    name: str | None
    hooks: tuple[Any, ...]
    exporters: tuple[Exporter, ...]
    start_delay_secs: float
    throttle_secs: float


class EvalSpec(_Evaluation):
    """The arguments of `Estimator.evaluate`, what to export after it, and the least time between two evaluations."""

    def __new__(
        cls,
        input_fn: Callable[..., Any],
        steps: int | None = 100,
        name: str | None = None,
        hooks: Iterable[Any] | None = None,
        exporters: Any = None,
        start_delay_secs: float = 120,
        throttle_secs: float = 600,
    ) -> Self:
        _check(input_fn, steps=steps)
        exporters = (exporters,) if isinstance(exporters, Exporter) else tuple(exporters or ())
        if not all(isinstance(exporter, Exporter) for exporter in exporters):
            raise TypeError(f"exporters must be an Exporter or a list of them, not {exporters}.")
        if not all(names := [exporter.name for exporter in exporters]) or len(set(names)) < len(names):
            raise ValueError(f"Exporters need distinct names, but have {names}.")
        if min(start_delay_secs, throttle_secs) < 0:
            raise ValueError(f"The delays cannot be negative, but are {start_delay_secs} and {throttle_secs}.")
        hooks = checked_hooks(hooks)
        return super().__new__(cls, input_fn, steps, name, hooks, exporters, start_delay_secs, throttle_secs)


class _Evaluator(CheckpointSaverListener):
    def __init__(self, estimator: Estimator, spec: EvalSpec, last_step: int | None) -> None:
        self._estimator, self._spec, self._last_step = estimator, spec, last_step or math.inf
        self._is_training, self._time = False, -math.inf
        self.results: dict[str, Any] | None = None
        self.exports: dict[str, Any] = {}

    def _evaluate(self, is_final: bool) -> None:
        self._time, spec = time.monotonic(), self._spec
        self.results = self._estimator.evaluate(spec.input_fn, spec.steps, spec.hooks, name=spec.name)
        self._export(spec.exporters, is_final)

    def _export(self, exporters: Iterable[Exporter], is_final: bool) -> None:
        for exporter in exporters:
            self.exports[exporter.name] = exporter.export(
                estimator=self._estimator,
                export_path=os.path.join(self._estimator.model_dir, "export", exporter.name),
                checkpoint_path=self._estimator.latest_checkpoint(),
                eval_result=self.results,
                is_the_final_export=is_final,
            )

    def after_save(self, session: Any, global_step_value: int) -> None:
        if self._is_training and time.monotonic() - self._time >= self._spec.throttle_secs:
            self._evaluate(global_step_value >= self._last_step)
        self._is_training = True  # the first checkpoint comes before any step

    def end(self, session: Any, global_step_value: int) -> None:
        if self.results is None or self.results["global_step"] != global_step_value:
            self._evaluate(is_final=True)
        elif global_step_value < self._last_step:  # the input ran out, or a hook stopped: the last export was final
            self._export([item for item in self._spec.exporters if isinstance(item, FinalExporter)], is_final=True)


def train_and_evaluate(estimator: Estimator, train_spec: TrainSpec, eval_spec: EvalSpec) -> tuple[Any, list[Any]]:
    """Train, and evaluate after checkpoints and at the end. It returns the last metrics and each exporter's result."""
    if not (isinstance(train_spec, TrainSpec) and isinstance(eval_spec, EvalSpec)):
        raise TypeError(f"A TrainSpec and an EvalSpec are needed, not {train_spec!r} and {eval_spec!r}.")
    evaluator = _Evaluator(estimator, eval_spec, train_spec.max_steps)
    estimator.train(train_spec.input_fn, train_spec.hooks, max_steps=train_spec.max_steps, saving_listeners=[evaluator])
    return evaluator.results, list(evaluator.exports.values())
