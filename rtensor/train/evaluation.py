"""Evaluating a checkpoint, or each one that a training run writes."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rtensor import logging
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor._engine.variables.scopes import get_variable
from rtensor.summary import FileWriterCache, merge_all
from rtensor.train.checkpoints import latest_checkpoint
from rtensor.train.hooks import FinalOpsHook, SessionRunArgs, SessionRunHook
from rtensor.train.monitored import MonitoredSession
from rtensor.train.scaffold import ChiefSessionCreator, Scaffold
from rtensor.train.steps import get_or_create_global_step


def get_or_create_eval_step() -> Any:
    """The local variable that counts the runs of one evaluation."""
    if found := get_collection(GraphKeys.EVAL_STEP):
        return found[0]
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return get_variable("eval_step", [], dtypes.int64, zeros_initializer(), trainable=False, collections=keys)


class StopAfterNEvalsHook(SessionRunHook):
    """Ends an evaluation after this many runs, or with `None` when the input ends."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals, self._log_progress = num_evals, log_progress
        self._evals_completed: Any = None

    def _set_evals_completed_tensor(self, updated_eval_step: Any) -> None:
        self._evals_completed = updated_eval_step

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(self._evals_completed)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._log_progress:
            logging.info("Evaluation [%d/%s]", run_values.results, self._num_evals or "?")
        if self._num_evals is not None and run_values.results >= self._num_evals:
            run_context.request_stop()


class SummaryAtEndHook(SessionRunHook):
    """Writes `summary_op`, by default all summaries, at the end of an evaluation."""

    def __init__(
        self, log_dir: Any = None, summary_writer: Any = None, summary_op: Any = None, feed_dict: Any = None
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used.")
        self._log_dir, self._writer, self._summary_op, self._feed_dict = log_dir, summary_writer, summary_op, feed_dict

    def begin(self) -> None:
        self._summary = merge_all() if self._summary_op is None else self._summary_op
        self._global_step = get_or_create_global_step()

    def end(self, session: Any) -> None:
        if self._summary is not None:
            writer = self._writer or FileWriterCache.get(self._log_dir)
            writer.add_summary(*session.run([self._summary, self._global_step], self._feed_dict))


def _evaluator(
    master: str, scaffold: Any, eval_ops: Any, feed_dict: Any, final: FinalOpsHook, hooks: Any, config: Any
) -> Callable[[Any], Any]:
    """A function that evaluates one checkpoint, and gives the values of the final ops."""
    hooks, step, scaffold = [*(hooks or ()), final], get_or_create_eval_step(), scaffold or Scaffold()
    count = None if eval_ops is None else step.assign_add(1)
    for hook in hooks:
        if isinstance(hook, StopAfterNEvalsHook):
            hook._set_evals_completed_tensor(count)

    def evaluate(checkpoint: Any) -> Any:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=checkpoint)
        with MonitoredSession(creator, hooks) as session:
            while eval_ops is not None and not session.should_stop():
                session.run([eval_ops, count], feed_dict)
        return final.final_ops_values

    return evaluate


def evaluate_once(
    checkpoint_path: Any,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
) -> Any:
    """Restore a checkpoint, run `eval_ops` until a hook or the input stops them, and give the values of `final_ops`."""
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    return _evaluator(master, scaffold, eval_ops, feed_dict, final, hooks, config)(checkpoint_path)


def evaluate_repeatedly(
    checkpoint_dir: Any,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Iterable[SessionRunHook] | None = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Any:
    """`evaluate_once` for each new checkpoint. It gives the result for the last."""
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    evaluate = _evaluator(master, scaffold, eval_ops, feed_dict, final, hooks, config)
    checkpoints = checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    for checkpoint in itertools.islice(checkpoints, max_number_of_evaluations):
        evaluate(checkpoint)
    return final.final_ops_values


def wait_for_new_checkpoint(
    checkpoint_dir: Any, last_checkpoint: str | None = None, seconds_to_sleep: float = 1, timeout: float | None = None
) -> str | None:
    """The latest checkpoint once it is not `last_checkpoint`, or `None` after `timeout` seconds."""
    start = time.monotonic()
    while (found := latest_checkpoint(checkpoint_dir)) in (None, last_checkpoint):
        if timeout is not None and time.monotonic() + seconds_to_sleep > start + timeout:
            return None
        time.sleep(seconds_to_sleep)
    return found


def checkpoints_iterator(
    checkpoint_dir: Any,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Each new checkpoint. It ends when none has come for `timeout` seconds, unless `timeout_fn()` is false."""
    last = None
    while True:
        if (found := wait_for_new_checkpoint(checkpoint_dir, last, timeout=timeout)) is None:
            if timeout_fn is None or timeout_fn():
                return
            continue
        last, start = found, time.monotonic()
        yield found
        time.sleep(max(0, start + min_interval_secs - time.monotonic()))
