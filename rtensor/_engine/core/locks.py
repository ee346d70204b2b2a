"""Locks that are safe across a fork. The child has only the thread that forked, and must not wait for the others."""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

_Lock = TypeVar("_Lock")
_locks: weakref.WeakSet[Any] = weakref.WeakSet()


def released_at_fork(lock: _Lock) -> _Lock:
    _locks.add(lock)
    return lock


def held_during_fork(lock: threading.RLock) -> threading.RLock:
    """Make each fork wait for this lock, so that no child sees what it guards half changed. It is never freed."""
    around_fork(lock.acquire, lock.release, lock.release)
    return lock


def around_fork(before: Callable[[], object], in_parent: Callable[[], None], in_child: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(before=before, after_in_parent=in_parent, after_in_child=in_child)


def in_forked_child(function: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=function)


def _free_all() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # in place, because its users hold the lock itself


in_forked_child(_free_all)
