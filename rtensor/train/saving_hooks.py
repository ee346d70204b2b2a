"""The hooks that write checkpoints and summaries."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rtensor import logging
from rtensor._engine.core import nest
from rtensor._formats.protos.messages import SessionLog, Summary
from rtensor._formats.protos.traces import RunOptions, Timeline
from rtensor.summary import FileWriterCache
from rtensor.train.graph_files import write_graph
from rtensor.train.hooks import SecondOrStepTimer, SessionRunArgs, SessionRunContext, SessionRunValues, StepHook
from rtensor.train.scaffold import Scaffold, default_saver


class CheckpointSaverListener:
    """The base of objects that a `CheckpointSaverHook` tells of its work. Its methods do nothing."""

    def begin(self) -> None:
        """The last chance to add ops."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """A checkpoint is about to be written."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """A checkpoint has been written. A true result stops training."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """The session is about to close."""


class CheckpointSaverHook(StepHook):
    """Saves a checkpoint at the start, at intervals and at the end."""

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Scaffold | None = None,
        listeners: Sequence[CheckpointSaverListener] | None = None,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("You cannot provide both saver and scaffold.")
        self._folder, self._save_path = checkpoint_dir, os.path.join(checkpoint_dir, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._saver, self._scaffold, self._listeners = saver, scaffold, list(listeners or ())

    def begin(self) -> None:
        super().begin()
        self._summary_writer = FileWriterCache.get(self._folder)
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        graph_def = session.graph.as_graph_def(add_shapes=True)
        write_graph(graph_def, self._folder, "graph.pbtxt")
        self._summary_writer.add_graph(graph_def)
        self._save(session, self._step(session))

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step(run_context.session)
        if self._timer.should_trigger_for_step(step) and self._save(run_context.session, step):
            run_context.request_stop()

    def end(self, session: Any) -> None:
        if (step := self._step(session)) != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)

    def _save(self, session: Any, step: int) -> bool:
        """Whether a listener then wants to stop."""
        logging.info("Saving checkpoints for %d into %s.", step, self._save_path)
        self._timer.update_last_triggered_step(step)
        for listener in self._listeners:
            listener.before_save(session, step)
        saver = self._saver or (self._scaffold.saver if self._scaffold else default_saver())
        saver.save(session, self._save_path, global_step=step)
        entry = SessionLog(status=SessionLog.CHECKPOINT, checkpoint_path=self._save_path)
        self._summary_writer.add_session_log(entry, step)
        self._summary_writer.flush()
        wishes = [listener.after_save(session, step) for listener in self._listeners]
        return any(wishes)


class _WritingHook(StepHook):
    def __init__(self, timer: SecondOrStepTimer, output_dir: Any, summary_writer: Any) -> None:
        self._timer, self._output_dir, self._summary_writer = timer, output_dir, summary_writer

    def begin(self) -> None:
        super().begin()
        if self._summary_writer is None and self._output_dir:
            self._summary_writer = FileWriterCache.get(self._output_dir)

    def end(self, session: Any) -> None:
        if self._summary_writer:
            self._summary_writer.flush()


class StepCounterHook(_WritingHook):
    """Logs the steps per second, and writes them as a summary."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        super().__init__(SecondOrStepTimer(every_n_secs, every_n_steps), output_dir, summary_writer)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if not self._timer.should_trigger_for_step(step := self._step(run_context.session)):
            return
        seconds, steps = self._timer.update_last_triggered_step(step)
        if seconds:
            tag, rate = f"{self._global_step_tensor.op.name}/sec", steps / seconds
            logging.info("%s: %g", tag, rate)
            if self._summary_writer:
                self._summary_writer.add_summary(Summary(value=[Summary.Value(tag=tag, simple_value=rate)]), step)


class SummarySaverHook(_WritingHook):
    """Computes summaries along with the first run and then at intervals, and writes them."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Scaffold | None = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        super().__init__(SecondOrStepTimer(save_secs, save_steps), output_dir, summary_writer)
        self._source = scaffold or Scaffold(summary_op=summary_op)

    def begin(self) -> None:
        super().begin()
        self._next_step: int | None = None

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        if self._next_step is None or self._timer.should_trigger_for_step(self._next_step):
            return SessionRunArgs([x for x in nest.flatten(self._source.summary_op) if x is not None])
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step(run_context.session)
        if self._summary_writer and run_values.results is not None:
            if self._next_step is None:
                self._summary_writer.add_session_log(SessionLog(status=SessionLog.START), step)
            self._timer.update_last_triggered_step(step)
            for summary in run_values.results:
                self._summary_writer.add_summary(summary, step)
        self._next_step = step + 1

    def end(self, session: Any = None) -> None:
        super().end(session)


class ProfilerHook(_WritingHook):
    """Traces a run at intervals, and writes it as `timeline-<step>.json` and for TensorBoard."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        super().__init__(SecondOrStepTimer(save_secs, save_steps), output_dir or ".", None)

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._timer.update_last_triggered_step(self._step(session))

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        self._is_tracing = self._timer.should_trigger_for_step(self._step(run_context.session) + 1)
        return SessionRunArgs(None, options=RunOptions(trace_level=RunOptions.FULL_TRACE)) if self._is_tracing else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._is_tracing:
            self._timer.update_last_triggered_step(step := self._step(run_context.session))
            trace = Timeline(run_values.run_metadata.step_stats).generate_chrome_trace_format()
            Path(self._output_dir, f"timeline-{step}.json").write_text(trace, "utf-8")
            self._summary_writer.add_run_metadata(run_values.run_metadata, f"step_{step}", step)
