"""NumPy's matrix product, on one thread unless it is huge.

When another process wants a core, threaded BLAS takes ten times as long as one thread. A product that is repeated is
soon compiled, and then has threads that do not mind.
"""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

#: Numbers of multiplications. Below the first BLAS keeps to one thread anyway; above the second, threads are worth it.
_SMALL, _HUGE = 200_000, 2_000_000_000


class _OneThread:
    """BLAS has one setting for the whole process, so the first caller to come changes it, and the last restores it."""

    def __init__(self) -> None:
        self.forget_callers()

    def forget_callers(self) -> None:
        """In a forked child, those of other threads never leave."""
        self._lock = threading.RLock()  # a signal handler may multiply too
        self._callers = 0
        self._before: list[int] = []

    @functools.cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas").lib_controllers

    @contextlib.contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._callers:
                self._before = [library.num_threads for library in self._libraries]
                self._set([1] * len(self._before))
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if not self._callers:
                    self._set(self._before)

    def _set(self, counts: list[int]) -> None:
        """threadpoolctl would ignore all threads but the first to ask, and the last bits of a product would vary."""
        from threadpoolctl import OpenBLASController

        OpenBLASController.clear_controlling_thread(force=True)
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


_one_thread = _OneThread()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_one_thread.forget_callers)


def matmul(a: Any, b: Any, out: Any = None) -> Any:
    if not _SMALL < a.shape[-2] * a.shape[-1] * b.shape[-1] < _HUGE:
        return np.matmul(a, b, out)
    with _one_thread():
        return np.matmul(a, b, out)
