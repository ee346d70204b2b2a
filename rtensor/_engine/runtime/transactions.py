"""How runs share a session's variables: each is a transaction, which sees whole steps and commits all or nothing.

Transactions queue in order of arrival, and one waits for those ahead that write what it uses, or use what it writes.
Nobody waits for user code, though. A transaction that is about to call some *detaches*: it keeps a snapshot of the
arrays, and a writer that would overwrite one of those copies it first.

A signal handler can start anywhere in the main thread's transaction, so others detach that one by force: the handler's
own runs at once, and other threads when their patience ends. A writer that was overtaken in this way starts again.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import operator
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, takewhile
from queue import Empty, SimpleQueue
from threading import get_ident
from typing import Any, TypeVar

from rtensor._engine.core.errors import FailedPreconditionError
from rtensor._engine.core.operation import Operation
from rtensor._engine.runtime.store import Store

A = TypeVar("A")
T = TypeVar("T")

#: A waiter looks again after this long, in case Ctrl-C has cost it its wake-up call.
_SECONDS_BETWEEN_LOOKS = 0.05


@dataclasses.dataclass(slots=True)
class Access:
    """What one kind of transaction does with a store."""

    store: Store
    #: All the variables that it uses, those that it writes included.
    reads: frozenset[Operation]
    writes: frozenset[Operation] = frozenset()
    #: The variables whose arrays it changes in place.
    overwrites: frozenset[Operation] = frozenset()
    #: The seconds that other threads wait for it on the main thread, before they take it to be in a signal handler.
    patience: float = 0.5

    def conflicts_with(self, other: Access) -> bool:
        return not (self.writes.isdisjoint(other.reads) and self.reads.isdisjoint(other.writes))


class Overtaken(Exception):
    """The transaction has lost its place in the queue. It has changed nothing."""


class _GaveWay(Overtaken):
    """It left the queue of its own accord, to wait for a variable that another holds."""


def transactional(access: Access, function: Callable[[Transaction, A], T]) -> Callable[[A], T]:
    """A function that waits for its turn, and then calls this one. It is on the hot path of every program."""
    queue = access.store.queue

    def transact(argument: A) -> T:
        thread, is_retry = get_ident(), False
        while True:
            transaction = Transaction()  # an __init__ would add a twentieth to a small step
            transaction.access, transaction.thread = access, thread
            transaction.snapshot, transaction.staged = None, ()
            try:
                queue[transaction] = None
                if len(queue) > 1:
                    transaction.await_turn()
                return function(transaction, argument)
            except _GaveWay:
                pass
            except Overtaken:
                if is_retry:
                    access.patience *= 4  # it is slow, not interrupted
                is_retry = True
            finally:
                del queue[transaction]
                if queue:
                    transaction.wake_waiters()

    return transact


def with_snapshot(store: Store, function: Callable[[Mapping[Operation, Any]], T]) -> T:
    """Call `function` on all values as they were between two runs, while other runs go on."""
    access = Access(store, frozenset([*store.values]))
    return transactional(access, lambda transaction, _: function(transaction.detach()))(None)


def copy_of(store: Store) -> Store:
    other = Store()
    other.values.update(with_snapshot(store, lambda values: {key: value.copy() for key, value in values.items()}))
    return other


class Transaction:
    access: Access
    thread: int
    #: Once it is detached: the store's values at that time.
    snapshot: dict[Operation, Any] | None
    staged: tuple[Callable[[], None], ...]
    #: The variables that other writers still wait for after that.
    held: frozenset[Operation] = frozenset()
    #: The kind of transaction in which its thread finishes the same run, and which therefore ignores this one.
    continuation: Access | None = None
    _waiters: tuple[SimpleQueue[None], ...] = ()

    @property
    def _store(self) -> Store:
        return self.access.store

    # Changing the store

    def stage(self, *writes: Callable[[], None]) -> None:
        """Add to what `commit` does. Each write must be a call into C that cannot fail."""
        self.staged += writes

    def assign(self, values: Mapping[Operation, Any]) -> None:
        self.stage(functools.partial(self.access.store.values.update, values))

    def commit(self, native_call: Iterable[int] = ()) -> int:
        """Make a lazy call of compiled code and, if that gives 0 for finished, the staged writes. Return what it gave.

        CPython runs a signal handler only after a call or at a loop's jump back, and the locked block has neither: the
        iterators make the calls, in C. So no handler and no Ctrl-C comes between two writes, or finds the lock taken.
        """
        if self.staged:
            native_call = filter(None, chain(native_call, map(operator.call, self.staged)))
        with self.access.store.lock:
            if self.snapshot is None:
                for outcome in native_call:
                    return outcome
                return 0
        raise Overtaken

    def detach(self, held: frozenset[Operation] = frozenset()) -> dict[Operation, Any]:
        """Let all go on but the writers of `held`, and return the snapshot."""
        self.held = held
        if self.snapshot is not None:
            raise Overtaken
        return self._step_aside()

    def _step_aside(self) -> dict[Operation, Any]:
        with self._store.lock:
            snapshot = self.snapshot = {**self._store.values} if self.snapshot is None else self.snapshot
        self.wake_waiters()
        return snapshot

    # Waiting

    def await_turn(self) -> None:
        ahead = takewhile(lambda other: other is not self, list(self._store.queue))
        for other in [other for other in ahead if not other._is_first_part_of(self)]:
            if other.access.conflicts_with(self.access):
                self._await_detachment(other)
            if not other.held.isdisjoint(self.access.writes) and other in self._store.queue:
                self._await_release(other)
        self._copy_shared_arrays()

    def wake_waiters(self) -> None:
        for waiter in self._waiters:
            waiter.put(None)

    def _is_first_part_of(self, other: Transaction) -> bool:
        return self.continuation is other.access and self.thread == other.thread

    def _await_detachment(self, other: Transaction) -> None:
        is_on_main = other.thread == threading.main_thread().ident
        patience = 0 if other.thread == self.thread else other.access.patience if is_on_main else float("inf")
        deadline = time.monotonic() + patience
        other._block_until(lambda: other.snapshot is not None or time.monotonic() >= deadline)
        if other in self._store.queue:
            other._step_aside()

    def _await_release(self, other: Transaction) -> None:
        """Wait outside the queue, since the user code that `other` is in may need those behind this one."""
        if other.thread == self.thread:
            variable = min(other.held & self.access.writes, key=lambda op: op._id)
            complaint = "cannot be changed from inside a run that is computing its new value from its old one"
            raise FailedPreconditionError(None, variable, variable._blame(complaint, "One update would be lost."))
        self._step_aside()
        other._block_until(lambda: False)
        raise _GaveWay

    def _block_until(self, is_enough: Callable[[], bool]) -> None:
        """Block the calling thread until that holds, or this transaction has ended."""
        waiter: SimpleQueue[None] = SimpleQueue()
        self._waiters += (waiter,)
        while self in self._store.queue and not is_enough():
            with contextlib.suppress(Empty):
                waiter.get(timeout=_SECONDS_BETWEEN_LOOKS)

    def _copy_shared_arrays(self) -> None:
        values = self._store.values
        shared = {
            variable
            for other in list(self._store.queue)
            if other.snapshot and other is not self and not other._is_first_part_of(self)
            for variable in self.access.overwrites & other.access.reads
            if variable in values and other.snapshot.get(variable) is values[variable]
        }
        if shared:
            self.assign({variable: values[variable].copy() for variable in shared})
            self.commit()
            self.staged = ()
