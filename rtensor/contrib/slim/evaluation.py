"""`tf.contrib.slim.evaluation`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.summary import merge_all
from rtensor.train import evaluation
from rtensor.train.evaluation import checkpoints_iterator, wait_for_new_checkpoint
from rtensor.train.saver import Saver
from rtensor.train.scaffold import Scaffold

__all__ = ["checkpoints_iterator", "evaluate_once", "evaluation_loop", "wait_for_new_checkpoint"]

#: As `summary_op`: all of the graph's summaries.
_USE_DEFAULT = 0


def _common(given: Mapping[str, Any]) -> dict[str, Any]:
    """From the arguments that slim's two functions share, those of `train.evaluation`."""
    summary = merge_all() if isinstance(given["summary_op"], int) else given["summary_op"]
    hooks: list[Any] = [evaluation.StopAfterNEvalsHook(given["num_evals"])]
    if summary is not None:
        hooks.append(evaluation.SummaryAtEndHook(given["logdir"], None, summary, given["summary_op_feed_dict"]))
    restored, init_fn = given["variables_to_restore"], given.get("init_fn")
    scaffold = Scaffold(
        given["initial_op"],
        given["initial_op_feed_dict"],
        init_fn and (lambda _, session: init_fn(session)),
        saver=None if restored is None else Saver(restored),
    )
    return {
        "master": given["master"],
        "scaffold": scaffold,
        "eval_ops": given["eval_op"],
        "feed_dict": given["eval_op_feed_dict"],
        "final_ops": given["final_op"],
        "final_ops_feed_dict": given["final_op_feed_dict"],
        "hooks": [*hooks, *(given["hooks"] or ())],
        "config": given["session_config"],
    }


def evaluate_once(
    master: str,
    checkpoint_path: Any,
    logdir: Any,
    num_evals: int | None = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = _USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Any = None,
) -> Any:
    """Restore a checkpoint, run `eval_op` `num_evals` times, write the summaries, and give the value of `final_op`."""
    return evaluation.evaluate_once(checkpoint_path, **_common(locals()))


def evaluation_loop(
    master: str,
    checkpoint_dir: Any,
    logdir: Any,
    num_evals: int | None = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Callable[[Any], Any] | None = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = _USE_DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
    hooks: Any = None,
) -> Any:
    """`evaluate_once` for each new checkpoint in the folder."""
    return evaluation.evaluate_repeatedly(
        checkpoint_dir,
        eval_interval_secs=eval_interval_secs,
        max_number_of_evaluations=max_number_of_evaluations,
        timeout=timeout,
        timeout_fn=timeout_fn,
        **_common(locals()),
    )


declare_names(__name__)
