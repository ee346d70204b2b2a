"""slim's training loop."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from rtensor import logging
from rtensor._engine.core.errors import OutOfRangeError, reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import get_default_graph, name_scope
from rtensor._engine.ops import constants, logic
from rtensor.train.saver import Saver
from rtensor.train.steps import get_or_create_global_step
from rtensor.train.supervisor import Supervisor

_USE_DEFAULT = Supervisor.USE_DEFAULT


def train_step(sess: Any, train_op: Any, global_step: Any, train_step_kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
    """Take one step. It gives the loss, and the value of the tensor under "should_stop"."""
    start = time.monotonic()
    loss, step = sess.run([train_op, global_step])
    seconds = time.monotonic() - start
    flags = sess.run({key: train_step_kwargs[key] for key in ("should_log", "should_stop") if key in train_step_kwargs})
    if flags.get("should_log"):
        logging.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, flags.get("should_stop", False)


def train(
    train_op: Any,
    logdir: Any,
    train_step_fn: Callable[..., tuple[Any, Any]] = train_step,
    train_step_kwargs: Any = _USE_DEFAULT,
    log_every_n_steps: int = 1,
    graph: Graph | None = None,
    master: str = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = _USE_DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = _USE_DEFAULT,
    init_fn: Callable[[Any], Any] | None = None,
    ready_op: Any = _USE_DEFAULT,
    summary_op: Any = _USE_DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = _USE_DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Callable[[Any], Any] | None = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Run `train_op` until the global step is `number_of_steps` or the input ends, and give the last loss.

    It resumes from `logdir`, and writes summaries and checkpoints there at intervals, and a checkpoint at the end.
    """
    reject_unsupported("slim.learning.train", sync_optimizer=sync_optimizer, trace_every_n_steps=trace_every_n_steps)
    if train_op is None:
        raise ValueError("train_op cannot be None.")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError(f"number_of_steps must be None or positive, not {number_of_steps}.")
    with (graph or get_default_graph()).as_default():
        step = get_or_create_global_step() if global_step is None else global_step
        if isinstance(train_step_kwargs, int):
            train_step_kwargs = _flags(step, number_of_steps, log_every_n_steps)
        supervisor = Supervisor(
            ready_op=ready_op, is_chief=is_chief, init_op=init_op, init_feed_dict=init_feed_dict,
            local_init_op=local_init_op, logdir=logdir, summary_op=summary_op, saver=saver or Saver(), global_step=step,
            save_summaries_secs=save_summaries_secs, save_model_secs=save_interval_secs, summary_writer=summary_writer,
            init_fn=init_fn,
        )  # fmt: skip
    loss, should_stop = None, False
    with supervisor.managed_session(master, session_config) as plain:
        session = plain if session_wrapper is None else session_wrapper(plain)
        while not is_chief and plain.run(step) < min(startup_delay_steps, number_of_steps or startup_delay_steps):
            time.sleep(1)
        with suppress(OutOfRangeError):
            while not (should_stop or supervisor.should_stop()):
                loss, should_stop = train_step_fn(session, train_op, step, train_step_kwargs)
        supervisor.stop(ignore_live_threads=ignore_live_threads)  # first, so that no thread saves an earlier step later
        if supervisor.save_path:
            supervisor.saver.save(plain, supervisor.save_path, step)
    return loss


def _flags(step: Any, last_step: int | None, log_every_n_steps: int) -> dict[str, Any]:
    with name_scope("train_step"):
        flags = {"should_stop": constants.constant(False) if last_step is None else step >= last_step}
        if log_every_n_steps > 0:
            flags["should_log"] = logic.equal(step % log_every_n_steps, 0)
        return flags
