"""Sessions that initialise or restore themselves, run queues, and call hooks around each run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn, Self

from rtensor import logging
from rtensor._engine.core.errors import AbortedError, OutOfRangeError, UnavailableError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.runtime.session import Session
from rtensor._formats.protos.traces import RunMetadata, RunOptions
from rtensor.data.runners import Coordinator, start_queue_runners
from rtensor.train.hooks import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from rtensor.train.saving_hooks import CheckpointSaverHook, StepCounterHook, SummarySaverHook
from rtensor.train.scaffold import ChiefSessionCreator, Scaffold, SessionCreator, WorkerSessionCreator

#: Stands for an interval that was not given, where `None` turns saving off.
UNSET: Any = object()


class MonitoredSession:
    """A session with hooks. As a block, it ends quietly when the input runs out. The graph is final until then.

    If a worker is lost, it starts again from the latest checkpoint, or else from the initial values.
    """

    _RECOVERS_FROM: tuple[type[Exception], ...] = (AbortedError, UnavailableError)

    class StepContext(NamedTuple):
        """What `run_step_fn` hands to its function."""

        session: Session
        run_with_hooks: Callable[..., Any]

        def request_stop(self) -> NoReturn:
            raise StopIteration("step_fn has requested the iterations to stop.")

    def __init__(
        self,
        session_creator: SessionCreator | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        self.graph: Graph = get_default_graph()
        self._was_finalized = self.graph.finalized
        self._hooks, self._grace_period = list(hooks or ()), stop_grace_period_secs
        self._is_closed = self._stop_requested = False
        for hook in self._hooks:
            hook.begin()
        self._creator = session_creator or ChiefSessionCreator()
        self._open()

    def _open(self) -> None:
        with self.graph.as_default():
            self._sess = self._creator.create_session()
        self._coord = Coordinator(clean_stop_exception_types=[])
        self._is_closed = False
        try:
            with self.graph.as_default():
                start_queue_runners(self._sess, self._coord)
            for hook in self._hooks:
                hook.after_create_session(self._sess, self._coord)
        except BaseException:
            self._release()
            raise

    def should_stop(self) -> bool:
        """Whether a hook or a thread has asked to stop. A thread's error is raised here."""
        if self._is_closed:
            return True
        self._coord.raise_requested_exception()
        return self._stop_requested or self._coord.should_stop()

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """`Session.run`, along with whatever the hooks ask for."""
        if self._is_closed or self._stop_requested:
            raise RuntimeError("Run called even after should_stop requested.")
        while True:
            try:
                return self._run_with_hooks(fetches, feed_dict, options, run_metadata)
            except self._RECOVERS_FROM as error:
                logging.warning("Starting a new session, from the latest checkpoint if there is one: %s", error)
            self._release()
            self._open()

    def _run_with_hooks(self, fetches: Any, feed_dict: Any, options: Any, run_metadata: Any) -> Any:
        context = SessionRunContext(SessionRunArgs(fetches, feed_dict), self._sess)
        wanted, feeds, options = {-1: fetches}, dict(feed_dict or {}), options or RunOptions()
        for index, hook in enumerate(self._hooks):
            if (request := hook.before_run(context)) is None:
                continue
            if request.fetches is not None:
                wanted[index] = request.fetches
            if clashes := feeds.keys() & (request.feed_dict or {}):
                raise RuntimeError(f"{type(hook).__name__} feeds {list(clashes)}, which the run feeds already.")
            feeds.update(request.feed_dict or {})
            if request.options is not None:
                options.MergeFrom(request.options)
        run_metadata = run_metadata or RunMetadata()
        results = self._sess.run(wanted, feeds, options, run_metadata)
        for index, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(results.get(index), options, run_metadata))
        self._stop_requested = context.stop_requested
        return results[-1]

    def run_step_fn(self, step_fn: Callable[[StepContext], Any]) -> Any:
        """Call a function that may run with the hooks, or without them."""
        return step_fn(self.StepContext(self._sess, self.run))

    def close(self) -> None:
        """Tell the hooks, stop the queues' threads, and close the session."""
        if self._is_closed:
            raise RuntimeError("Session is already closed.")
        try:
            for hook in self._hooks:
                hook.end(self._sess)
        finally:
            self._release()

    def _release(self) -> None:
        self._is_closed, self.graph._finalized = True, self._was_finalized
        self._coord.request_stop()
        try:
            self._coord.join(stop_grace_period_secs=self._grace_period, ignore_live_threads=True)
        finally:
            self._sess.close()

    def _tf_sess(self) -> Session:
        """The plain session, which scripts need for `Saver.save`."""
        return self._sess

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> bool:
        is_normal = kind in (None, OutOfRangeError, StopIteration)
        (self.close if is_normal else self._release)()
        return is_normal


class SingularMonitoredSession(MonitoredSession):
    """A `MonitoredSession` that takes the arguments of its `ChiefSessionCreator`, and does not recover."""

    _RECOVERS_FROM = ()

    def __init__(
        self,
        hooks: Iterable[SessionRunHook] | None = None,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path)
        super().__init__(creator, hooks, stop_grace_period_secs)

    def raw_session(self) -> Session:
        """The plain session."""
        return self._sess


def interval(secs: Any, steps: Any, default: tuple[Any, Any]) -> tuple[Any, Any]:
    """The seconds and the steps between saves, of which at most one was given. Both are `None` for no saving."""
    if secs is steps is UNSET:
        return default
    secs, steps = (None if value is UNSET or not value or value < 0 else value for value in (secs, steps))
    return secs, steps


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: float | None = UNSET,
    save_summaries_steps: int | None = UNSET,
    save_summaries_secs: float | None = UNSET,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = UNSET,
    summary_dir: Any = None,
) -> MonitoredSession:
    """A session that resumes from `checkpoint_dir`, saves there every 10 minutes, and summarises every 100 steps."""
    if not is_chief:
        waiting = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(waiting, hooks, stop_grace_period_secs)
    scaffold, summary_dir, own = scaffold or Scaffold(), summary_dir or checkpoint_dir, list(chief_only_hooks or ())
    if summary_dir and (log_step_count_steps or 0) > 0:
        own.append(StepCounterHook(log_step_count_steps, output_dir=summary_dir))
    secs, steps = interval(save_summaries_secs, save_summaries_steps, (None, 100))
    if summary_dir and (secs or steps):
        own.append(SummarySaverHook(steps, secs, summary_dir, scaffold=scaffold))
    secs, steps = interval(save_checkpoint_secs, save_checkpoint_steps, (600, None))
    if checkpoint_dir and (secs or steps):
        own.append(CheckpointSaverHook(checkpoint_dir, secs, steps, scaffold=scaffold))
    creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(creator, [*own, *(hooks or ())], stop_grace_period_secs)
