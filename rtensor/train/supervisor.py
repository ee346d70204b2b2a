"""`Supervisor`: the forerunner of monitored sessions, which saves and summarises from threads."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_default_graph
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables import sets
from rtensor._formats.protos.messages import SessionLog
from rtensor.data.runners import Coordinator
from rtensor.summary import FileWriter, merge_all
from rtensor.train.graph_files import write_graph
from rtensor.train.saver import Saver
from rtensor.train.scaffold import Scaffold, await_chief, prepare
from rtensor.train.steps import get_global_step


class Supervisor:
    """Prepares a session from `logdir`, and saves there at intervals. `None` for an op or the saver turns it off."""

    USE_DEFAULT = 0

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Any = USE_DEFAULT,
        ready_for_local_init_op: Any = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Any = USE_DEFAULT,
        init_feed_dict: Any = None,
        local_init_op: Any = USE_DEFAULT,
        logdir: Any = None,
        summary_op: Any = USE_DEFAULT,
        saver: Any = USE_DEFAULT,
        global_step: Any = USE_DEFAULT,
        save_summaries_secs: float | None = 120,
        save_model_secs: float | None = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: Any = None,
        summary_writer: Any = USE_DEFAULT,
        init_fn: Callable[[Session], Any] | None = None,
        local_init_run_options: Any = None,
    ) -> None:
        logdir = logdir if is_chief else None  # only the chief restores and writes
        reject_unsupported("Supervisor", session_manager=session_manager, local_init_run_options=local_init_run_options)

        def chosen(value: Any, key: str, make: Callable[[], Any]) -> Any:
            is_default = isinstance(value, int) and value == self.USE_DEFAULT
            return next(iter(self._graph.get_collection(key)), None) or make() if is_default else value

        self._graph = graph or get_default_graph()
        with self._graph.as_default():
            self.ready_op = chosen(ready_op, GraphKeys.READY_OP, sets.report_uninitialized_variables)
            self.ready_for_local_init_op = chosen(ready_for_local_init_op, "ready_for_local_init_op", lambda: None)
            self.init_op = chosen(init_op, GraphKeys.INIT_OP, sets.global_variables_initializer)
            local_init_op = chosen(local_init_op, GraphKeys.LOCAL_INIT_OP, Scaffold.default_local_init_op)
            self.saver = chosen(saver, GraphKeys.SAVERS, lambda: Saver() if sets.global_variables() else None)
            self.summary_op = chosen(summary_op, GraphKeys.SUMMARY_OP, merge_all)
            self.global_step = chosen(global_step, GraphKeys.GLOBAL_STEP, get_global_step)
        self._scaffold = Scaffold(
            self.init_op, init_feed_dict, None if init_fn is None else lambda _, session: init_fn(session),
            self.ready_op, self.ready_for_local_init_op, local_init_op, saver=self.saver,
        )  # fmt: skip
        self.summary_writer = chosen(summary_writer, "", lambda: FileWriter(logdir) if logdir else None)
        self.save_path = os.path.join(logdir, checkpoint_basename) if logdir else None
        self.save_summaries_secs, self.save_model_secs = save_summaries_secs, save_model_secs
        self.is_chief, self.init_feed_dict, self.coord = is_chief, init_feed_dict, Coordinator()
        self._logdir, self._grace_period = logdir, stop_grace_secs
        self._graph.finalize()

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Session:
        """A session that is restored or initialised, with its queues running."""
        reject_unsupported("Supervisor.prepare_or_wait_for_session", wait_for_checkpoint=wait_for_checkpoint)
        self.coord.clear_stop()
        if self.summary_writer:
            self.summary_writer.reopen()
        if self.is_chief:
            session = prepare(Session(master, self._graph, config), self._scaffold, self._logdir)
        else:
            session = await_chief(master, self._graph, config, self._scaffold, max_wait_secs)
        if self._logdir:
            write_graph(graph_def := self._graph.as_graph_def(add_shapes=True), self._logdir, "graph.pbtxt")
            if self.summary_writer:
                self.summary_writer.add_graph(graph_def)
        self.start_queue_runners(session)  # first, since the summaries may read from the queues
        if start_standard_services:
            self.start_standard_services(session)
        return session

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: Any = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:
        """A prepared session for a block, which ends quietly when the input runs out."""
        session = self.prepare_or_wait_for_session(
            master=master, config=config, start_standard_services=start_standard_services
        )
        with contextlib.closing(session):
            try:
                yield session
            except Exception as error:
                self.request_stop(error)
            finally:
                self.stop(close_summary_writer=close_summary_writer)

    def start_standard_services(self, sess: Session) -> list[threading.Thread]:
        """Start the threads that write summaries and checkpoints."""
        threads = []
        if self._logdir and self.summary_writer and self.global_step is not None:
            self.summary_writer.add_session_log(SessionLog(status=SessionLog.START), sess.run(self.global_step))
        if self._logdir and self.summary_writer and self.save_summaries_secs and self.summary_op is not None:
            summarise = lambda: self.summary_computed(sess, sess.run(self.summary_op))  # noqa: E731
            threads.append(self.loop(self.save_summaries_secs, summarise))
        if self._logdir and self.saver and self.save_model_secs:
            threads.append(self.loop(self.save_model_secs, self.saver.save, (sess, self.save_path, self.global_step)))
        return threads

    def start_queue_runners(self, sess: Session, queue_runners: Sequence[Any] | None = None) -> list[threading.Thread]:
        """Start the threads of these queue runners, or of all in the graph."""
        runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS) if queue_runners is None else queue_runners
        return [
            thread
            for each in runners
            for thread in each.create_threads(sess, coord=self.coord, daemon=True, start=True)
        ]

    def loop(
        self, timer_interval_secs: float | None, target: Callable[..., Any], args: Any = None, kwargs: Any = None
    ) -> threading.Thread:
        """Start a thread that calls `target` now, and then at intervals until a stop is requested."""

        def repeat() -> None:
            with self.coord.stop_on_exception():
                target(*(args or ()), **(kwargs or {}))
                while not self.coord.wait_for_stop(timer_interval_secs or 0):
                    target(*(args or ()), **(kwargs or {}))

        thread = threading.Thread(target=repeat, daemon=True)
        self.coord.register_thread(thread)
        thread.start()
        return thread

    def summary_computed(self, sess: Session, summary: Any, global_step: int | None = None) -> None:
        """Write a summary, by default at the current global step."""
        if not self.summary_writer:
            raise RuntimeError("Writing a summary requires a summary writer: give the Supervisor a logdir.")
        if global_step is None and self.global_step is not None:
            global_step = sess.run(self.global_step)
        self.summary_writer.add_summary(summary, global_step)

    def stop(self, threads: Any = None, close_summary_writer: bool = True, ignore_live_threads: bool = False) -> None:
        """Stop the threads and wait for them. It raises the error that one of them reported."""
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._grace_period, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer:
                self.summary_writer.close()

    def request_stop(self, ex: Any = None) -> None:
        """Ask the threads to stop, perhaps because of an error."""
        self.coord.request_stop(ex)

    def should_stop(self) -> bool:
        """Whether a stop has been requested."""
        return self.coord.should_stop()

    def stop_on_exception(self) -> contextlib.AbstractContextManager[None]:
        """A block whose error becomes a request to stop."""
        return self.coord.stop_on_exception()

    def wait_for_stop(self) -> None:
        """Block until a stop is requested."""
        self.coord.wait_for_stop()

    # The spellings from before TensorFlow 1.0
    PrepareSession, SummaryComputed, Loop = prepare_or_wait_for_session, summary_computed, loop
    StartStandardServices, StartQueueRunners = start_standard_services, start_queue_runners
    Stop, RequestStop, ShouldStop = stop, request_stop, should_stop
    StopOnException, WaitForStop = stop_on_exception, wait_for_stop
