"""What a monitored session calls around each run, and the hooks that write no files."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rtensor import logging
from rtensor._engine.core.scopes import get_default_graph
from rtensor.train.steps import get_global_step


class SessionRunArgs(NamedTuple):
    """What a hook adds to a run."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """What a hook gets back from a run."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """The run that a hook is called for. `session` is the plain one, whose runs call no hooks."""

    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args = original_args
        self.session = session
        self.stop_requested = False

    def request_stop(self) -> None:
        """Make `should_stop()` true after this run."""
        self.stop_requested = True


class SessionRunHook:
    """The base of hooks. Its methods do nothing, and are listed in the order of their calls."""

    def begin(self) -> None:
        """The last chance to add ops."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """The variables have their values."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """More fetches or feeds for the coming run."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """The run has succeeded."""

    def end(self, session: Any) -> None:
        """The session is about to close, and not because of an error."""


class SecondOrStepTimer:
    """Says when something is due: at first, and then after so many seconds or steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give exactly one interval: in seconds or in steps.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        self._last: tuple[float, int] | None = None

    def should_trigger_for_step(self, step: int) -> bool:
        if self._last is None:
            return True
        seconds, steps = time.monotonic() - self._last[0], step - self._last[1]
        return bool(steps) and (steps >= self._every_steps if self._every_steps else seconds >= (self._every_secs or 0))

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """Start the next interval. It returns the seconds and steps of the one before, or `None` for both."""
        last, self._last = self._last, (time.monotonic(), step)
        return (None, None) if last is None else (self._last[0] - last[0], step - last[1])

    def last_triggered_step(self) -> int | None:
        return None if self._last is None else self._last[1]


class StepHook(SessionRunHook):
    """A hook that goes by the global step. It reads the step in a run of its own, which costs microseconds."""

    def begin(self) -> None:
        self._global_step_tensor = get_global_step()
        if self._global_step_tensor is None:
            raise RuntimeError(f"{type(self).__name__} needs a global step: call tf.train.get_or_create_global_step().")

    def _step(self, session: Any) -> Any:
        return session.run(self._global_step_tensor)


class StopAtStepHook(StepHook):
    """Stops after `num_steps` more steps, or when the global step reaches `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give exactly one of num_steps and last_step.")
        self._num_steps, self._last_step = num_steps, last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = self._step(session) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._step(run_context.session) >= self._last_step:
            run_context.request_stop()


class GlobalStepWaiterHook(StepHook):
    """Holds back the first run until other workers have brought the global step this far."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step = wait_until_step

    def before_run(self, run_context: SessionRunContext) -> None:
        while self._step(run_context.session) < self._wait_until_step:
            time.sleep(0.5)


class LoggingTensorHook(SessionRunHook):
    """Logs tensors at the level INFO. They are a list or a dictionary, of tensors or of their names."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"every_n_iter must be positive, not {every_n_iter}.")
        is_only_at_end = at_end and every_n_iter is None and every_n_secs is None
        self._timer = None if is_only_at_end else SecondOrStepTimer(every_n_secs, every_n_iter)
        self._tensors = dict(sorted(tensors.items())) if isinstance(tensors, Mapping) else {x: x for x in tensors}
        self._at_end, self._formatter = at_end, formatter

    def begin(self) -> None:
        find = get_default_graph().as_graph_element
        self._current_tensors = {
            tag: find(f"{x}:0" if isinstance(x, str) and ":" not in x else x) for tag, x in self._tensors.items()
        }
        self._iter_count = 0
        if self._timer:
            self._timer.reset()

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        is_due = self._timer and self._timer.should_trigger_for_step(self._iter_count)
        return SessionRunArgs(self._current_tensors) if is_due else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if run_values.results is not None:
            self._log_tensors(run_values.results)
        self._iter_count += 1

    def end(self, session: Any) -> None:
        if self._at_end:
            self._log_tensors(session.run(self._current_tensors))

    def _log_tensors(self, values: dict[Any, Any]) -> None:
        seconds = self._timer and self._timer.update_last_triggered_step(self._iter_count)[0]
        with np.printoptions(suppress=True):
            if self._formatter:
                logging.info(self._formatter(values))
            else:
                line = ", ".join(f"{tag} = {value!s}" for tag, value in values.items())
                logging.info(line if seconds is None else f"{line} ({seconds:.3f} sec)")


class NanLossDuringTrainingError(RuntimeError):
    """The loss has become NaN."""

    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    """Raises, or just stops, when the loss is NaN."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._request, self._fails = SessionRunArgs(loss_tensor), fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return self._request

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if np.isnan(run_values.results):
            logging.log(logging.ERROR if self._fails else logging.WARN, "Model diverged with loss = NaN.")
            if self._fails:
                raise NanLossDuringTrainingError
            run_context.request_stop()


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` as the session closes, and keeps the result in `final_ops_values`."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._final_ops, self._feeds = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Any) -> None:
        if self._final_ops is not None:
            self.final_ops_values = session.run(self._final_ops, self._feeds)


class FeedFnHook(SessionRunHook):
    """Adds the feeds that `feed_fn()` gives to each run."""

    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())
