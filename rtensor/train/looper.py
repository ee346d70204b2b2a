"""A thread that repeats a task until its `Coordinator` stops."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from rtensor.data.runners import Coordinator


class LooperThread(threading.Thread):
    """Calls `target`, or a subclass's `run_loop`, at once and then at intervals. An error stops the coordinator."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., Any] | None = None,
        args: Any = None,
        kwargs: Any = None,
    ) -> None:
        if not isinstance(coord, Coordinator):
            raise ValueError(f"coord must be a Coordinator, not {coord!r}.")
        if target is None and (args or kwargs):
            raise ValueError("args and kwargs need a target.")
        super().__init__(daemon=True)
        self._coord, self._interval = coord, timer_interval_secs or 0
        self._task = None if target is None else lambda: target(*args or (), **kwargs or {})
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., Any],
        args: Any = None,
        kwargs: Any = None,
    ) -> LooperThread:
        """Start a thread that calls `target`."""
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(due - time.monotonic()):
                due += self._interval
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called before the first turn."""

    def run_loop(self) -> None:
        if self._task:
            self._task()

    def stop_loop(self) -> None:
        """Called after the last turn."""
