"""From a graph to a session that is ready to run: restored from a checkpoint, or else initialised."""

from __future__ import annotations

import abc
import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from rtensor._engine.core.errors import DeadlineExceededError, FailedPreconditionError
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection, get_default_graph
from rtensor._engine.ops.dependencies import group
from rtensor._engine.runtime.session import Session
from rtensor._engine.variables import sets
from rtensor.summary import merge_all
from rtensor.train.checkpoints import get_checkpoint_state
from rtensor.train.saver import Saver


def default_saver() -> Any:
    """The graph's one registered saver, which is made if there is none."""
    return Scaffold.get_or_default("saver", GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True))


class Scaffold:
    """The ops and the saver that training needs. `finalize` takes what is not given from collections, or makes it."""

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Session], Any] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
    ) -> None:
        if not isinstance(copy_from_scaffold, Scaffold | None):
            raise TypeError(f"copy_from_scaffold must be a Scaffold, not {copy_from_scaffold!r}.")
        self.init_op, self.init_feed_dict, self._user_init_fn = init_op, init_feed_dict, init_fn
        self.ready_op, self.ready_for_local_init_op = ready_op, ready_for_local_init_op
        self.local_init_op, self.summary_op, self.saver = local_init_op, summary_op, saver
        for name, value in vars(self).items():
            if value is None:
                setattr(self, name, getattr(copy_from_scaffold, name, None))

    @property
    def init_fn(self) -> Callable[[Session], Any] | None:
        function = self._user_init_fn
        return None if function is None else lambda session: function(self, session)

    def finalize(self) -> Scaffold:
        """Fill in the defaults, and forbid further changes to the graph."""
        report = sets.report_uninitialized_variables
        defaults: dict[str, Callable[[], Any]] = {
            GraphKeys.INIT_OP: sets.global_variables_initializer,
            GraphKeys.READY_OP: report,
            GraphKeys.READY_FOR_LOCAL_INIT_OP: lambda: report(sets.global_variables()),
            GraphKeys.LOCAL_INIT_OP: self.default_local_init_op,
            GraphKeys.SUMMARY_OP: merge_all,
        }
        for name, make in defaults.items():
            if getattr(self, name) is None:
                setattr(self, name, self.get_or_default(name, name, make))
        self.saver = self.saver or default_saver()
        self.saver.build()
        get_default_graph().finalize()
        return self

    @staticmethod
    def get_or_default(arg_name: str, collection_key: str, default_constructor: Callable[[], Any]) -> Any:
        """The one item of a collection; or else a new one, which joins it."""
        found = get_collection(collection_key)
        if len(found) > 1:
            raise RuntimeError(f"The collection {collection_key} has several items. Choose one: Scaffold({arg_name}=).")
        if not found and (item := default_constructor()) is not None:
            add_to_collection(collection_key, item)
            return item
        return found[0] if found else None

    @staticmethod
    def default_local_init_op() -> Operation:
        """An op that initialises the local variables and the tables."""
        return group(sets.local_variables_initializer(), get_collection(GraphKeys.TABLE_INITIALIZERS))


def _require_ready(session: Session, report: Any) -> None:
    try:
        names = [] if report is None else session.run(report)
    except FailedPreconditionError as error:
        raise RuntimeError(f"Init operations did not make model ready: {error}") from None
    if names is not None and len(names):
        raise RuntimeError(f"Init operations did not make model ready. Not initialised: {b', '.join(names).decode()}")


def prepare(session: Session, scaffold: Scaffold, folder: Any = None, checkpoint: Any = None) -> Session:
    """Give the variables their values: from `checkpoint`, from the latest one in `folder`, or else their first."""
    with _closed_on_failure(session):
        _give_values(session, scaffold, folder, checkpoint)
    return session


def _give_values(session: Session, scaffold: Scaffold, folder: Any, checkpoint: Any) -> None:
    if folder and checkpoint:
        raise ValueError("Can not provide both checkpoint_dir and checkpoint_filename_with_path.")
    state = get_checkpoint_state(folder) if folder else None
    if scaffold.saver and (checkpoint or state):
        scaffold.saver.restore(session, checkpoint or state.model_checkpoint_path)  # type: ignore[union-attr]
        if state:
            scaffold.saver.recover_last_checkpoints(state.all_model_checkpoint_paths)
    else:
        if scaffold.init_op is not None:
            session.run(scaffold.init_op, scaffold.init_feed_dict)
        if scaffold.init_fn:
            scaffold.init_fn(session)
    if scaffold.local_init_op is not None:
        _require_ready(session, scaffold.ready_for_local_init_op)
        session.run(scaffold.local_init_op)
    _require_ready(session, scaffold.ready_op)


@contextlib.contextmanager
def _closed_on_failure(session: Session) -> Iterator[None]:
    try:
        yield
    except BaseException:
        session.close()
        raise


def await_chief(master: str, graph: Graph, config: Any, scaffold: Scaffold, seconds: float) -> Session:
    """A session on a cluster of servers, once another process has given the shared variables their values."""
    if "/job:" not in str(master):
        raise ValueError(f"A session that is not the chief needs the target of a tf.train.Server, not {master!r}.")
    session, deadline = Session(master, graph, config), time.monotonic() + seconds

    def await_ready(report: Any) -> None:
        while report is not None and len(names := session.run(report)):
            if time.monotonic() > deadline:
                message = f"In {seconds} s the chief did not initialise {b', '.join(names).decode()}."
                raise DeadlineExceededError(None, None, message)
            time.sleep(0.1)

    with _closed_on_failure(session):
        await_ready(scaffold.ready_for_local_init_op)
        if scaffold.local_init_op is not None:
            session.run(scaffold.local_init_op)
        await_ready(scaffold.ready_op)
    return session


class SessionCreator(abc.ABC):
    """Makes the session that a `MonitoredSession` wraps."""

    @abc.abstractmethod
    def create_session(self) -> Session: ...


class ChiefSessionCreator(SessionCreator):
    """Makes a session that resumes from a checkpoint if there is one."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._sources = checkpoint_dir, checkpoint_filename_with_path

    def create_session(self) -> Session:
        return prepare(Session(self._master, config=self._config), self._scaffold.finalize(), *self._sources)


class WorkerSessionCreator(SessionCreator):
    """Makes a session that waits for the chief to initialise or restore the variables."""

    def __init__(
        self, scaffold: Scaffold | None = None, master: str = "", config: Any = None, max_wait_secs: float = 1800
    ) -> None:
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._patience = max_wait_secs

    def create_session(self) -> Session:
        return await_chief(self._master, get_default_graph(), self._config, self._scaffold.finalize(), self._patience)
