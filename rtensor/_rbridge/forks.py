"""What a child of `mclapply()` must renew. `src/rtensor.c` tells Python of R's forks, and Python then calls us."""

import ctypes
import os
import struct
import sys
import weakref

from rtensor.ops import seeds
from rtensor.runtime.session import Session

#: The sessions that R has been given.
sessions: weakref.WeakSet[Session] = weakref.WeakSet()

#: In the order of the table in `src/rtensor.c`.
_PROTOCOL = (
    "Py_IsInitialized", "PyGILState_Check", "PyGILState_Ensure", "PyGILState_Release",
    "PyOS_BeforeFork", "PyOS_AfterFork_Parent", "PyOS_AfterFork_Child",
)  # fmt: skip


def watch() -> bytearray:
    """Have forked children renew themselves. The result is the table of Python's functions that R's side calls."""
    if sys.platform == "win32":
        return bytearray()
    os.register_at_fork(after_in_child=_renew)
    addresses = [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in _PROTOCOL]
    return bytearray(struct.pack("P" * len(addresses), *addresses))


def _renew() -> None:
    """Let unseeded ops draw from the child's own generator."""
    for session in sessions:
        values = session._workplace.store.values
        for op in list(filter(seeds.is_unseeded, values)):
            del values[op]
