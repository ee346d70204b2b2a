"""The time limit of the run that a thread is in. Queues look at it while they wait, and loops between iterations."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rtensor._engine.core.errors import DeadlineExceededError


class Deadline(threading.local):
    #: By `time.monotonic`, or `None` for no limit.
    end: float | None = None

    @contextmanager
    def after(self, milliseconds: int) -> Iterator[None]:
        """A block with this much time. 0 or less is no limit."""
        outer, self.end = self.end, time.monotonic() + milliseconds / 1000 if milliseconds > 0 else None
        try:
            yield
        finally:
            self.end = outer

    def check(self) -> None:
        if self.end is not None and time.monotonic() > self.end:
            raise DeadlineExceededError(None, None, "Timed out: the run took longer than its timeout.")


deadline = Deadline()
