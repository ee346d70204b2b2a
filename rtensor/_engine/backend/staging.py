"""Large arrays on their way between the host and a GPU.

They pass through pinned memory. One core copies at a fifth of the speed of the bus, so several threads share the work.
"""

from __future__ import annotations

import ctypes
import functools
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future

#: A smaller array is there before other threads would have woken.
FEWEST_BYTES = 2**21
#: The pinned memory that an array goes through, in as many rounds as it takes.
ROUND_BYTES = 2**26
_PIECE_BYTES, _MOST_THREADS = 2**21, 8

_jobs: queue.SimpleQueue[tuple[Callable[[], None], Future[None]]] = queue.SimpleQueue()


def _serve() -> None:
    while True:
        job, outcome = _jobs.get()
        try:
            outcome.set_result(job())
        except Exception as error:
            outcome.set_exception(error)


@functools.cache
def _threads() -> int:
    """Unlike an executor's, they also serve a thread that outlives the main one."""
    count = min(os.cpu_count() or 1, _MOST_THREADS)
    for _ in range(count):
        threading.Thread(target=_serve, name="rtensor-staging", daemon=True).start()
    return count


def copy(target: int, source: int, size: int, then: Callable[[int, int], None] = lambda start, size: None) -> None:
    """Copy bytes within the host. The thread that has copied a piece calls `then` with its start and its size."""
    share = -(-size // _threads())

    def copy_share(first: int) -> None:
        stop = min(first + share, size)
        for start in range(first, stop, _PIECE_BYTES):
            ctypes.memmove(target + start, source + start, length := min(stop - start, _PIECE_BYTES))
            then(start, length)

    outcomes: list[Future[None]] = []
    try:
        for first in range(0, size, share):
            _jobs.put((functools.partial(copy_share, first), outcome := Future[None]()))
            outcomes.append(outcome)
        for outcome in outcomes:
            outcome.result()
    finally:
        for outcome in outcomes:  # even after Ctrl-C, the memory must outlast the threads' work on it
            outcome.exception()
