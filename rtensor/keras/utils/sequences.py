"""Sources of batches, and workers that compute them ahead."""

from __future__ import annotations

import abc
import inspect
import multiprocessing
import multiprocessing.pool
import os
import random
import signal
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np


class Sequence(abc.ABC):  # noqa: B024
    """A subclass defines `__len__`, the count of batches in an epoch, and `__getitem__`."""

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        """The iterators of Keras-Preprocessing, and the sequences of Keras 2, count as ours."""
        has_methods = all(hasattr(other, name) for name in ("__getitem__", "__len__", "on_epoch_end"))
        return (cls is Sequence and has_methods) or NotImplemented

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__.")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not define __len__.")

    def on_epoch_end(self) -> None:  # noqa: B027
        """Called after each epoch."""

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


class _Exhausted:
    """What a worker gives once its generator has ended."""


class _Worker(threading.local):
    source: Any


_worker = _Worker()
#: A generator runs on one thread at a time, even where a stopped enqueuer's worker is still in it.
_generator_locks: weakref.WeakKeyDictionary[Any, threading.Lock] = weakref.WeakKeyDictionary()


def _start_thread(source: Any) -> None:
    _worker.source = source


def _start_process(source: Any, seed: int | None) -> None:
    """A fork would otherwise repeat the random numbers of its siblings."""
    _worker.source = source
    _generator_locks.clear()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal's Ctrl-C reaches it too, but its parent ends it
    np.random.seed(None if seed is None else (seed + os.getpid()) % 2**32)


def _item(index: int) -> Any:
    return _worker.source[index]


def _next_item() -> Any:
    source = _worker.source
    with _generator_locks.setdefault(source, threading.Lock()) if inspect.isgenerator(source) else nullcontext():
        return next(source, _Exhausted)


class SequenceEnqueuer:
    """Computes the batches of `sequence` ahead, on threads or in forked processes. Windows has only the threads."""

    random_seed: int | None = None

    def __init__(self, sequence: Any, use_multiprocessing: bool = False) -> None:
        self.sequence, self.use_multiprocessing = sequence, use_multiprocessing
        self.workers = self._depth = 0
        self._pool: multiprocessing.pool.Pool | None = None
        self._pending: deque[Any] = deque()

    def is_running(self) -> bool:
        return self._pool is not None

    def start(self, workers: int = 1, max_queue_size: int = 10) -> None:
        """Start the workers, which stay up to `max_queue_size` batches ahead."""
        SequenceEnqueuer.stop(self)
        self.workers, self._depth = workers, max(max_queue_size, workers)
        self._restart()

    def stop(self, timeout: float | None = None) -> None:
        """End the workers, and drop the batches that wait."""
        pool, self._pool = self._pool, None
        self._pending.clear()
        if pool is not None:
            pool.terminate()

    def __del__(self) -> None:
        SequenceEnqueuer.stop(self)

    def get(self) -> Iterator[Any]:
        """The batches. An error of a worker's stops the enqueuer, and is raised here."""
        raise NotImplementedError(f"{type(self).__name__} does not define get.")

    def _restart(self) -> None:
        """Processes are forked anew, to see what has changed in the source. Threads see that as they are."""
        if self.use_multiprocessing and sys.platform != "win32":
            SequenceEnqueuer.stop(self)
            context = multiprocessing.get_context("fork")  # so the source need not be pickled
            self._pool = context.Pool(self.workers, _start_process, (self.sequence, self.random_seed))
        elif self._pool is None:
            threads = 1 if inspect.isgenerator(self.sequence) else self.workers
            self._pool = multiprocessing.pool.ThreadPool(threads, _start_thread, (self.sequence,))
        self._top_up()

    def _task(self) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
        """What a worker can do next, if anything."""
        return None

    def _top_up(self) -> None:
        while self._pool is not None and len(self._pending) < self._depth and (task := self._task()):
            self._pending.append(self._pool.apply_async(*task))

    def _results(self) -> Iterator[Any]:
        while self._pending:
            try:
                result = self._pending.popleft().get()
            except BaseException:
                self.stop()
                raise
            self._top_up()
            yield result


class OrderedEnqueuer(SequenceEnqueuer):
    """The batches of a `Sequence`, epoch after epoch. No worker runs during its `on_epoch_end`."""

    def __init__(self, sequence: Any, use_multiprocessing: bool = False, shuffle: bool = False) -> None:
        super().__init__(sequence, use_multiprocessing)
        self.shuffle = shuffle
        self._order: deque[int] = deque()
        self._is_at_end = False

    def _restart(self) -> None:
        count = len(self.sequence)
        self._order = deque(random.sample(range(count), count) if self.shuffle else range(count))
        super()._restart()

    def _task(self) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
        return (_item, (self._order.popleft(),)) if self._order else None

    def _end_epoch(self) -> None:
        if self._is_at_end:
            self._is_at_end = False
            self.sequence.on_epoch_end()

    def get(self) -> Iterator[Any]:
        while self.is_running():
            if not (self._pending or self._is_at_end):
                self.stop()
                raise ValueError(f"The sequence {self.sequence!r} has no batches.")
            for batch in self._results():
                self._is_at_end = not self._pending
                if batch is not None:
                    yield batch
            self._end_epoch()  # only now, as it may shuffle the arrays of which the last batch is a view
            if self.is_running():
                self._restart()

    def stop(self, timeout: float | None = None) -> None:
        super().stop(timeout)
        self._end_epoch()


class GeneratorEnqueuer(SequenceEnqueuer):
    """The items of an iterator. With several processes, each has its own copy of it."""

    def __init__(self, sequence: Any, use_multiprocessing: bool = False, random_seed: int | None = None) -> None:
        super().__init__(sequence, use_multiprocessing)
        self.random_seed, self._has_ended = random_seed, False

    def _task(self) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
        return None if self._has_ended else (_next_item, ())

    def get(self) -> Iterator[Any]:
        for item in self._results():
            if item is _Exhausted:
                self._has_ended = True
            elif item is not None:
                yield item
