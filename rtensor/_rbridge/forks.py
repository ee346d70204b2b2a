"""What a child of `mclapply()` must renew. `src/rtensor.c` tells Python of R's forks, and Python then calls us."""

import ctypes
import os
import struct
import sys
import weakref
from typing import Any

from rtensor.ops import seeds
from rtensor.runtime.session import Session

#: The sessions that R has been given.
sessions: weakref.WeakSet[Session] = weakref.WeakSet()

#: In the order of the table in `src/rtensor.c`.
_PROTOCOL = (
    "Py_IsInitialized", "PyGILState_Check", "PyGILState_Ensure", "PyGILState_Release",
    "PyOS_BeforeFork", "PyOS_AfterFork_Parent", "PyOS_AfterFork_Child",
)  # fmt: skip
_MODULE_LOCKS = {
    "rtensor.formats.bundle_writer": "_turn",
    "rtensor.jit.machine": "_lock",
    "rtensor.ops._eager": "_state_lock",
}


def watch() -> bytearray:
    """Have forked children renew themselves. The result is the table of Python's functions that R's side calls."""
    if sys.platform == "win32":
        return bytearray()
    os.register_at_fork(after_in_child=_renew)
    addresses = [ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in _PROTOCOL]
    return bytearray(struct.pack("P" * len(addresses), *addresses))


def _renew() -> None:
    """Free the locks of threads that were left behind, and let unseeded ops draw from the child's own generator."""
    locks: list[Any] = [getattr(sys.modules[name], lock) for name, lock in _MODULE_LOCKS.items() if name in sys.modules]
    for session in sessions:
        store = session._workplace.store
        locks += [store.lock, session.graph._lock]
        for op in list(filter(seeds.is_unseeded, store.values)):
            del store.values[op]
    for lock in locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # in place, because plans hold the lock itself
