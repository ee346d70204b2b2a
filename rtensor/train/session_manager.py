"""`SessionManager`: the steps of `Scaffold`'s way to a ready session, for a program to take one by one."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from rtensor._engine.core.errors import AbortedError, reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import get_default_graph
from rtensor._engine.runtime.session import Session
from rtensor.train.checkpoints import get_checkpoint_state
from rtensor.train.scaffold import Scaffold, await_chief, prepare


class SessionManager:
    """Makes sessions whose variables are restored, initialised, or awaited from another process."""

    def __init__(
        self,
        local_init_op: Any = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: Any = None,
    ) -> None:
        reject_unsupported("SessionManager", local_init_run_options=local_init_run_options)
        if ready_for_local_init_op is not None and local_init_op is None:
            raise ValueError("A ready_for_local_init_op needs a local_init_op.")
        self._graph, self._pause = graph or get_default_graph(), recovery_wait_secs
        self._scaffold = Scaffold(None, None, None, ready_op, ready_for_local_init_op, local_init_op)

    def _finds_checkpoint(self, folder: Any, patience: float) -> bool:
        deadline = time.monotonic() + patience
        while folder and not get_checkpoint_state(folder) and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(self._pause, left))
        return bool(folder and get_checkpoint_state(folder))

    def prepare_session(
        self,
        master: str,
        init_op: Any = None,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Session], Any] | None = None,
    ) -> Session:
        """A session that is restored from a checkpoint, or else initialised."""
        if saver and wait_for_checkpoint:
            self._finds_checkpoint(checkpoint_dir, max_wait_secs)
        start = None if init_fn is None else lambda _, session: init_fn(session)
        scaffold = Scaffold(init_op, init_feed_dict, start, saver=saver, copy_from_scaffold=self._scaffold)
        return prepare(Session(master, self._graph, config), scaffold, checkpoint_dir, checkpoint_filename_with_path)

    def recover_session(
        self,
        master: str,
        saver: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: Any = None,
    ) -> tuple[Session, bool]:
        """A session, and whether a checkpoint has made it ready."""
        session, path = Session(master, self._graph, config), checkpoint_filename_with_path
        is_restored = bool(
            saver and (path or self._finds_checkpoint(checkpoint_dir, wait_for_checkpoint and max_wait_secs))
        )
        if is_restored:
            prepare(session, Scaffold(saver=saver), checkpoint_dir, path)

        def passes(report: Any) -> bool:
            return report is None or not len(session.run(report))

        if not passes(self._scaffold.ready_for_local_init_op):
            return session, False
        if self._scaffold.local_init_op is not None:
            session.run(self._scaffold.local_init_op)
        return session, is_restored and passes(self._scaffold.ready_op)

    def wait_for_session(self, master: str, config: Any = None, max_wait_secs: float | None = math.inf) -> Session:
        """A session on a cluster, once another process has given the variables their values."""
        return await_chief(
            master, self._graph, config, self._scaffold, math.inf if max_wait_secs is None else max_wait_secs
        )


def basic_train_loop(
    supervisor: Any, train_step_fn: Callable[..., Any], args: Any = None, kwargs: Any = None, master: str = ""
) -> None:
    """Call `train_step_fn(session, *args, **kwargs)` until the supervisor stops. An `AbortedError` starts it again."""
    while True:
        try:
            with supervisor.managed_session(master) as session:
                while not supervisor.should_stop():
                    train_step_fn(session, *args or (), **kwargs or {})
        except AbortedError:
            continue
        return
