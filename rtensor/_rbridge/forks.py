"""Forks in a process that R runs. `src/rtensor.c` tells Python of those that R makes, as `mclapply()` does."""

import os
import sys

from rtensor._engine.ops import seeds
from rtensor._rbridge.numeric_calls import addresses

#: In the order of the table in `src/rtensor.c`.
_PROTOCOL = (
    "Py_IsInitialized", "PyGILState_Check", "PyGILState_Ensure", "PyGILState_Release",
    "PyOS_BeforeFork", "PyOS_AfterFork_Parent", "PyOS_AfterFork_Child",
)  # fmt: skip


def watch() -> bytearray:
    """Have forked children renew themselves. The result is the table of Python's functions that R's side calls."""
    if sys.platform == "win32":
        return bytearray()
    os.register_at_fork(after_in_child=_choose_entropy)
    return addresses(_PROTOCOL)


def _choose_entropy() -> None:
    """R reseeds its own children. In those that Python forks, R's generator would give all the same numbers."""
    is_forked_by_python = sys._getframe().f_back is not None
    if is_forked_by_python:
        seeds.set_entropy_source(os.urandom)
