"""What a session remembers between runs."""

from __future__ import annotations

import threading
import weakref
from typing import TYPE_CHECKING, Any

from rtensor._engine.core.dims import Dims
from rtensor._engine.core.locks import around_fork, held_during_fork, in_forked_child
from rtensor._engine.core.operation import Operation
from rtensor._engine.ops.seeds import is_unseeded

if TYPE_CHECKING:
    from rtensor._engine.runtime.transactions import Transaction


class Store:
    """The value of each initialised variable, and the state of ops. Each array is dense, and has no other owner."""

    def __init__(self) -> None:
        self.values: dict[Operation, Any] = {}
        #: The transactions that are under way, in order of arrival.
        self.queue: dict[Transaction, None] = {}
        #: Held only while one of them commits or takes a snapshot, which runs no Python code.
        self.lock = threading.RLock()
        _stores.add(self)

    def __contains__(self, variable: Operation) -> bool:
        return variable in self.values

    def shape_of(self, variable: Operation) -> Dims:
        """The shape that the variable has now, or the one that it was declared with."""
        value = self.values.get(variable)
        dims: Dims = variable._attrs["shape"] if value is None else value.shape
        return dims


_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_locked_for_fork: list[Store] = []


def _lock_all() -> None:
    """A fork waits for the commits that are under way, so that the child gets whole steps."""
    for store in list(_stores):
        store.lock.acquire()
        _locked_for_fork.append(store)


def _unlock_all() -> None:
    while _locked_for_fork:
        _locked_for_fork.pop().lock.release()


def _forget_other_threads() -> None:
    for store in _locked_for_fork:
        for transaction in [other for other in store.queue if other.thread != threading.get_ident()]:
            del store.queue[transaction]
    _unlock_all()


def _forget_unseeded_counters() -> None:
    """So that each forked child draws its own numbers."""
    for store in _stores:
        for op in list(filter(is_unseeded, store.values)):
            del store.values[op]


in_forked_child(_forget_unseeded_counters)
around_fork(_lock_all, _unlock_all, _forget_other_threads)
held_during_fork(threading.RLock())  # taken before those hooks and released after them, so threads fork one at a time
