"""Which replicas' gradients make up each synchronous step, and their sum.

A replica keeps its gradients, and hands in only a ticket that says where they are. Any thread may call these methods.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.core.static import Array

#: For each variable: its gradient, or the values and distinct indices of a sparse one.
Gradients: TypeAlias = Sequence[Sequence[Array]]
#: What a waiting replica is told: the step to work on next, or the class and the message of an error.
Answer: TypeAlias = int | tuple[type[Any], str]


class _Entry(NamedTuple):
    replica: str
    step: int
    ticket: Any
    answer: Future[Answer]


class Rounds:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: The step whose gradients are wanted, or `None` while there is no chief.
        self.step: int | None = None
        self._needed = self._replica_count = 0
        self._entries: list[_Entry] = []
        #: Those whose gradients the chief is applying.
        self._taken: list[_Entry] = []
        self._taker: Future[list[Any]] | None = None
        self._seen: set[str] = set()
        self._dismissed: dict[str, Answer] = {}

    # For each replica

    def submit(self, replica: str, step: int, ticket: Any) -> Future[Answer]:
        """Hand in gradients of the variables as they were at `step`. Stale ones are dropped."""
        with self._lock:
            self._seen.add(replica)
            self._entries.append(entry := _Entry(replica, step, ticket, Future()))
            self._settle()
        return entry.answer

    def leave(self) -> None:
        """A replica has ended, so the others must make up for it."""
        with self._lock:
            self._replica_count -= 1
            self._settle()

    # For the chief

    def open(self, step: int, needed: int, replica_count: int) -> None:
        with self._lock:
            self._needed, self._replica_count, self._taker, self._dismissed = needed, replica_count, None, {}
        self.release(step)

    def take(self) -> Future[list[Any]]:
        """The tickets of a step, once there are enough."""
        taker: Future[list[Any]] = Future()
        with self._lock:
            self._taker = taker
            self._settle()
        return taker

    def release(self, step: int) -> None:
        """The variables are now at `step`."""
        with self._lock:
            for entry in self._taken:
                _resolve(entry.answer, step)
            self.step, self._taken = step, []
            self._settle()

    def dismiss(self, error: Answer, replica: str | None = None) -> None:
        """No more steps will be made. Give the error to this replica, or to all that have taken part."""
        with self._lock:
            self._dismissed |= dict.fromkeys(self._seen if replica is None else [replica], error)
            self.step, self._entries, self._taken = None, self._taken + self._entries, []
            self._settle()

    def _settle(self) -> None:
        is_gathering, kept = self.step is not None and not self._taken, []
        for entry in self._entries:
            if entry.replica in self._dismissed:
                _resolve(entry.answer, self._dismissed[entry.replica])
            elif is_gathering and entry.step != self.step:
                _resolve(entry.answer, self.step)
            else:
                kept.append(entry)
        self._entries = kept
        if not is_gathering:
            return
        for entry in kept[: max(0, self._needed - max(1, self._replica_count))]:  # too few replicas, so more batches
            _resolve(entry.answer, self.step)
        if self._taker and len(kept) >= self._needed:
            self._taken, self._entries = kept[: self._needed], kept[self._needed :]
            _resolve(self._taker, sorted(entry.ticket for entry in self._taken))
            self._taker = None


def _resolve(future: Future[Any], result: Any) -> None:
    with suppress(InvalidStateError):  # it has its answer, or its caller has given up
        future.set_result(result)


class Deposits:
    """The gradients of one replica that a step may still take, by number."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[int, Gradients]] = {}

    def keep(self, number: int, step: int, gradients: Gradients) -> None:
        for old, (old_step, _) in list(self._kept.items()):
            if old_step < step:
                self._kept.pop(old, None)
        self._kept[number] = step, gradients

    def take(self, number: int) -> Gradients:
        return self._kept.pop(number)[1]


def added(terms: Sequence[Gradients]) -> Gradients:
    return [
        [sum((x for (x,) in parts[1:]), parts[0][0])] if len(parts[0]) == 1
        else [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
        for parts in zip(*terms, strict=True)
    ]  # fmt: skip


def averaged(totals: Gradients, count: int) -> Gradients:
    """The means of `count` gradients. As in TensorFlow, a row of a sparse one is averaged over those that have it."""

    def by_row(values: Array, indices: Array) -> list[Array]:
        _, groups, counts = np.unique(indices, return_inverse=True, return_counts=True)
        return [(values.T / counts[groups].astype(values.dtype)).T, indices]

    return [[parts[0] / count] if len(parts) == 1 else by_row(*parts) for parts in totals]
