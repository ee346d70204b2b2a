"""Forks in a process that R runs. `src/rtensor.c` tells Python of those that R makes, as `mclapply()` does."""

import ctypes
import os
import struct
import sys

from rtensor._engine.ops import seeds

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
    addresses = [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in _PROTOCOL]
    return bytearray(struct.pack("P" * len(addresses), *addresses))


def _choose_entropy() -> None:
    """R reseeds its own children. In those that Python forks, R's generator would give all the same numbers."""
    is_forked_by_python = sys._getframe().f_back is not None
    if is_forked_by_python:
        seeds.set_entropy_source(os.urandom)
