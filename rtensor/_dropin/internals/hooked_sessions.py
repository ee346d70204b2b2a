"""`_HookedSession`: hooks around a session that a library opened itself."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rtensor.train import Coordinator, MonitoredSession, SessionRunHook


class HookedSession(MonitoredSession):
    """It calls only `before_run` and `after_run`. The rest of a hook's life is up to the library."""

    _RECOVERS_FROM = ()

    def __init__(self, sess: Any, hooks: Iterable[SessionRunHook]) -> None:
        self._sess, self._hooks, self.graph = sess, list(hooks), sess.graph
        self._coord = Coordinator()
        self._is_closed = self._stop_requested = False

    def close(self) -> None:
        self._is_closed = True
        self._sess.close()
