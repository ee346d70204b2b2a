"""Hooks that end training early, going by the results that `evaluate` has written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor import logging
from rtensor._engine.core import dtypes
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor._engine.variables.sharing import AUTO_REUSE
from rtensor.estimator._estimator import Estimator
from rtensor.estimator._reports import read_eval_metrics
from rtensor.train.hooks import SecondOrStepTimer, SessionRunHook, StepHook, StopAtStepHook


class _StopWhen(StepHook):
    def __init__(self, should_stop: Callable[[], Any], timer: SecondOrStepTimer) -> None:
        self._should_stop, self._timer = should_stop, timer

    def begin(self) -> None:
        super().begin()
        # TensorFlow's hook tells other workers through this variable, and cannot resume from a checkpoint without it.
        with variable_scope("signal_early_stopping", reuse=AUTO_REUSE):
            self._signal = get_variable("STOP", [], dtypes.bool, zeros_initializer(), trainable=False).assign(True)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._timer.should_trigger_for_step(step := self._step(run_context.session)):
            self._timer.update_last_triggered_step(step)
            if self._should_stop():
                logging.info("Requesting early stopping at global step %d", step)
                run_context.session.run(self._signal)
                run_context.request_stop()


def make_early_stopping_hook(
    estimator: Estimator,
    should_stop_fn: Callable[[], Any],
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    """A hook that calls `should_stop_fn` at intervals. To go by steps, pass `run_every_secs=None`."""
    if not isinstance(estimator, Estimator) or not callable(should_stop_fn):
        raise TypeError(f"An Estimator and a function are needed, not {estimator!r} and {should_stop_fn!r}.")
    return _StopWhen(should_stop_fn, SecondOrStepTimer(run_every_secs, run_every_steps))


def _scores(estimator: Estimator, folder: Any, metric: str, min_steps: int, sign: int) -> dict[int, float]:
    """The metric at each step so far, with a sign that makes more the better."""
    results = {
        step: row for step, row in read_eval_metrics(folder or estimator.eval_dir()).items() if step >= min_steps
    }
    if lacking := [row for row in results.values() if metric not in row]:
        raise KeyError(f"There is no metric {metric!r} to stop by. The evaluation has {sorted(lacking[0])}.")
    return {step: sign * row[metric] for step, row in results.items()}


def _stalls(scores: dict[int, float], patience: int) -> bool:
    best = next(iter(scores), 0)
    for step, score in scores.items():
        best = step if score > scores[best] else best
        if step - best >= patience:
            return True
    return False


def stop_if_higher_hook(
    estimator: Estimator,
    metric_name: str,
    threshold: float,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    """Stop once the metric is above the threshold."""

    def should_stop() -> bool:
        return any(score > threshold for score in _scores(estimator, eval_dir, metric_name, min_steps, 1).values())

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_lower_hook(
    estimator: Estimator,
    metric_name: str,
    threshold: float,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    """Stop once the metric is below the threshold."""

    def should_stop() -> bool:
        return any(score > -threshold for score in _scores(estimator, eval_dir, metric_name, min_steps, -1).values())

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_no_increase_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_increase: int,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    """Stop once the metric has reached no new high for so many steps."""

    def should_stop() -> bool:
        return _stalls(_scores(estimator, eval_dir, metric_name, min_steps, 1), max_steps_without_increase)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def stop_if_no_decrease_hook(
    estimator: Estimator,
    metric_name: str,
    max_steps_without_decrease: int,
    eval_dir: Any = None,
    min_steps: int = 0,
    run_every_secs: float | None = 60,
    run_every_steps: int | None = None,
) -> SessionRunHook:
    """Stop once the metric has reached no new low for so many steps."""

    def should_stop() -> bool:
        return _stalls(_scores(estimator, eval_dir, metric_name, min_steps, -1), max_steps_without_decrease)

    return make_early_stopping_hook(estimator, should_stop, run_every_secs, run_every_steps)


def make_stop_at_checkpoint_step_hook(
    estimator: Estimator, last_step: int, wait_after_file_check_secs: float = 30
) -> SessionRunHook:
    """Stop at a step. An estimator here is always the chief, which has no other's checkpoint to wait for."""
    return StopAtStepHook(last_step=last_step)
