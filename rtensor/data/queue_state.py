"""What a queue is in a session, and the ops on it.

A queue runner needs no thread. Once it is started, a dequeue that finds too little runs the runner's ops itself, in
turn, so that a pipeline gives the same elements every time. Programs may still fill a queue from threads of their own.
"""

from __future__ import annotations

import bisect
import heapq
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rtensor._engine.core import attr, dtypes, errors
from rtensor._engine.core.deadlines import deadline
from rtensor._engine.core.dims import Dims, are_compatible, show
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, mixed, setting
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor._engine.runtime.resources import HANDLE, Resource
from rtensor.data._batching import padded, stacked
from rtensor.data._resource_ops import register_method, register_resource
from rtensor.data._shuffling import enqueues_fresh_order, random_words
from rtensor.data.streams import columns, owned, shared

#: How often a waiting thread looks whether it still can be woken.
_SECONDS_BETWEEN_LOOKS = 0.1


class _Filling(threading.local):
    depth = 0  # of the runners' ops that this thread is in


_filling = _Filling()


def _is_another(thread: threading.Thread) -> bool:
    """One that was left behind at a fork does not count."""
    return thread is not threading.current_thread() and thread.is_alive()


class Feeder(NamedTuple):
    """One op of a started `QueueRunner`."""

    op: Operation
    runner: Any
    coordinator: Any


class Queue(Resource):
    """First in, first out. All methods but `settle` and `exhaust` are called with `home.changed` held."""

    def __init__(self, component_types: tuple[DType, ...], shapes: tuple[Dims, ...], capacity: int) -> None:
        super().__init__()
        self._types, self._shapes = component_types, shapes
        self._capacity = capacity if capacity >= 0 else 2**31 - 1
        self._items: Any = deque()
        self.feeders: deque[Feeder] = deque()
        self.is_closed = False
        self._cause = ""
        #: The thread that is running a feeder. They take turns, so that none closes the queue on another's elements.
        self._feeding: threading.Thread | None = None
        #: The error of a feeder that ran on a thread of its own, for the next run that wants an element.
        self._failure: Exception | None = None
        # An enqueue never waits inside a run. What does not fit lies here, and its thread waits in `settle`.
        self._overflow: deque[Any] = deque()
        self._admitted = 0
        #: For each thread that waits, the numbers of its elements, in the order in which they will be admitted.
        self._tickets: dict[int, list[int]] = {}
        self._fork_count = seeds.fork_count

    @property
    def _name(self) -> str:
        return f"the queue '{self.op.name}'" if self.op else "the queue"

    def put(self, elements: Iterable[Any]) -> None:
        if self.is_closed:
            raise Refusal(f"cannot add to {self._name}, which is closed", kind=errors.CancelledError)
        first = self._admitted + len(self._overflow)
        self._overflow.extend(elements)
        self.home.uncommitted.get(threading.current_thread(), set()).add(self)
        self._admit()
        if self._overflow and not _filling.depth:
            end = self._admitted + len(self._overflow)
            self._tickets.setdefault(threading.get_ident(), []).extend(range(max(first, self._admitted), end))
        self.home.changed.notify_all()

    def check(self, shapes: list[tuple[int, ...]]) -> None:
        for index, (expected, found) in enumerate(zip(self._shapes, shapes, strict=False)):
            if expected != found and not are_compatible(expected, found):
                raise Refusal(f"got shape {show(found)} for component {index}, but {self._name} holds {show(expected)}")

    def _admit(self) -> None:
        while self._overflow and len(self._items) < self._capacity:
            self._items.append(self._overflow.popleft())
            self._admitted += 1

    def settle(self) -> None:
        if not self._tickets or (tickets := self._tickets.get(threading.get_ident())) is None:
            return
        with self.home.changed:
            try:
                while tickets and self._admitted <= tickets[-1]:
                    if not self._overflow:
                        raise errors.CancelledError(None, self.op, f"An enqueue was cancelled: {self._name} is closed.")
                    self._wait(f"An enqueue found {self._name} full, and no other thread could make room.")
            except errors.FailedPreconditionError:
                self._overflow.clear()
                raise
            except errors.DeadlineExceededError:
                self._withdraw([number for number in tickets if number >= self._admitted])
                raise
            finally:
                del self._tickets[threading.get_ident()]

    def _withdraw(self, numbers: list[int]) -> None:
        """Take back elements that are not admitted yet. Those behind them move up."""
        gone = set(numbers)
        self._overflow = deque(x for number, x in enumerate(self._overflow, self._admitted) if number not in gone)
        for tickets in self._tickets.values():
            tickets[:] = [number - bisect.bisect_left(numbers, number) for number in tickets]

    def _wait(self, deadlock: str) -> None:
        if self.home.is_closed:
            raise errors.CancelledError(None, self.op, f"The session was closed while a run waited for {self._name}.")
        deadline.check()
        if threading.active_count() == 1 and deadline.end is None:
            raise errors.FailedPreconditionError(None, self.op, f"{deadlock} TensorFlow would wait for ever.")
        self.home.changed.wait(_SECONDS_BETWEEN_LOOKS)

    def close(self, cancel_pending_enqueues: bool = False) -> None:
        self.is_closed = True
        self.feeders.clear()
        if cancel_pending_enqueues:
            self._overflow.clear()
        self.home.changed.notify_all()

    def size(self) -> int:
        """Each look gives the runners a turn, for programs that wait until a queue has filled."""
        if self.feeders and len(self._items) < self._capacity and not self._is_fed_elsewhere():
            self._feed()
        return len(self._items)

    def exhaust(self, feeder: Feeder) -> None:
        """Run the feeders until this one has ended, the queue is full, or there is a request to stop."""
        coordinator = feeder.coordinator
        with self.home.changed:
            while feeder in self.feeders and len(self._items) < self._capacity and not self.home.is_closed:
                if self._is_fed_elsewhere() or (coordinator is not None and coordinator.should_stop()):
                    return
                try:
                    self._run_feeder()
                except Exception:  # it is in the runner's `exceptions_raised`, and the next dequeue meets it again
                    return

    def take(self, count: int, may_be_fewer: bool = False) -> list[Any]:
        if self._fork_count != seeds.fork_count:
            self._reshuffle_after_fork()
        taken: list[Any] = []
        try:
            while len(taken) < count:
                self._raise_failure()
                if self.is_closed and len(taken) + len(self._items) + len(self._overflow) < (
                    1 if may_be_fewer else count
                ):
                    self._refuse_exhausted(count, len(taken))
                if self._can_give():
                    taken.append(self._pop())
                    self._admit()
                elif self.is_closed:
                    break
                elif self._is_fed_elsewhere():
                    deadline.check()
                    self.home.changed.wait(_SECONDS_BETWEEN_LOOKS)
                elif self.feeders:
                    self._feed()
                else:
                    self._await_elements()
            while self.home.uncommitted and self._is_uncommitted():
                self.home.changed.wait(_SECONDS_BETWEEN_LOOKS)
        except BaseException:
            self._put_back(taken)
            raise
        self.home.changed.notify_all()
        return taken

    def _reshuffle_after_fork(self) -> None:
        """An unseeded input producer has queued a whole epoch, whose rest every child would take in one order."""
        self._fork_count = seeds.fork_count
        if self.feeders and all(enqueues_fresh_order(feeder.op) for feeder in self.feeders):
            rest = [*self._items, *self._overflow]
            seeds.fresh_generator().shuffle(rest)
            self._items.clear()
            self._items.extend(rest[: len(rest) - len(self._overflow)])
            self._overflow = deque(rest[len(self._items) :])

    def _is_fed_elsewhere(self) -> bool:
        return self._feeding is not None and _is_another(self._feeding)

    def _is_uncommitted(self) -> bool:
        return any(self in queues and _is_another(thread) for thread, queues in list(self.home.uncommitted.items()))

    def _can_give(self) -> bool:
        return bool(self._items)

    def _pop(self) -> Any:
        return self._items.popleft()

    def _put_back(self, taken: list[Any]) -> None:
        self._items.extendleft(reversed(taken))

    def _refuse_exhausted(self, count: int, taken: int) -> NoReturn:
        left = taken + len(self._items) + len(self._overflow)
        complaint = (
            f"failed: {self._name} is closed and has insufficient elements (requested {count}, current size {left})"
        )
        raise Refusal(complaint, self._cause, errors.OutOfRangeError)

    def _await_elements(self) -> None:
        runners = self.op.graph.get_collection("queue_runners") if self.op else []
        if self.op and deadline.end is None and any(runner.name == self.op.name for runner in runners):
            hint = "Call tf.train.start_queue_runners(sess) first."
            raise Refusal(
                f"would wait for ever: the runner of {self._name} is not started", hint, errors.FailedPreconditionError
            )
        self.home.changed.notify_all()
        self._wait(f"A dequeue found too little in {self._name}, and no other thread could add more.")

    def _feed(self) -> None:
        """Give the feeders a turn. A time limit ends only the wait for it, or an element on its way might be lost."""
        if deadline.end is None:
            self._take_turn()
            return
        self._feeding = thread = threading.Thread(target=self._take_turn_aside, daemon=True)
        thread.start()
        while self._feeding is thread:
            deadline.check()
            self.home.changed.wait(min(_SECONDS_BETWEEN_LOOKS, deadline.end - time.monotonic()))
        self._raise_failure()

    def _take_turn_aside(self) -> None:
        with self.home.changed:
            try:
                if self.feeders:
                    self._take_turn()
            except Exception as error:
                self._failure = error
            finally:
                self._feeding = None
                self.home.changed.notify_all()

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    def _take_turn(self) -> None:
        """Run the next feeder once. After a request to stop, only as far as threads would have filled the queue."""
        coordinator = self.feeders[0].coordinator
        if coordinator is None or not coordinator.should_stop():
            self._run_feeder()
            return
        for _ in range(self._capacity - len(self._items) if coordinator._error is None else 0):
            if self.feeders and len(self._items) < self._capacity:
                self._run_feeder()
        self._close_for(coordinator)

    def _close_for(self, coordinator: Any) -> None:
        if coordinator is not None and coordinator._error is not None:
            self._cause = f"It was closed after this error: {coordinator._error}"
        self.close(cancel_pending_enqueues=coordinator is not None and coordinator.should_stop())

    def _run_feeder(self) -> None:
        op, runner, coordinator = feeder = self.feeders[0]
        self.feeders.rotate(-1)
        try:
            self._run_unlocked(op)
        except runner.queue_closed_exception_types:
            if feeder in self.feeders:
                self.feeders.remove(feeder)
            if not any(other.runner is runner for other in self.feeders):
                self._close_for(coordinator)
        except Exception as error:
            if coordinator is None:
                runner.exceptions_raised.append(error)
                raise
            coordinator.request_stop(error)
            self._close_for(coordinator)

    def _run_unlocked(self, op: Operation) -> None:
        """The op may call the user's code, which may wait for a thread that uses a queue."""
        self._feeding = threading.current_thread()
        _filling.depth += 1
        try:
            self.home.changed.release()
            self.home.session._run_untimed(op)
        finally:
            _filling.depth -= 1
            self.home.changed.acquire()
            self._feeding = None
            self.home.changed.notify_all()

    def batch(self, elements: list[Any]) -> list[Array]:
        if not self._shapes:
            raise Refusal(f"cannot make a batch, because {self._name} was not given shapes")
        if not elements:
            return [
                np.empty([0, *(n or 0 for n in dims or ())], x._numpy)
                for x, dims in zip(self._types, self._shapes, strict=True)
            ]
        return [
            padded(parts, dims, b"" if dtype is dtypes.string else 0) if None in (dims or ()) else stacked(parts)
            for parts, dims, dtype in zip(zip(*elements, strict=True), self._shapes, self._types, strict=True)
        ]


class _ShuffleQueue(Queue):
    def __init__(self, min_after_dequeue: int, seed: int, seed2: int, **settings: Any) -> None:
        super().__init__(**settings)
        if not 0 <= min_after_dequeue < self._capacity:
            message = f"A shuffle queue needs min_after_dequeue ({min_after_dequeue}) from 0 to below its capacity."
            raise errors.InvalidArgumentError(None, None, message)
        self._items, self._reserve, self._words = [], min_after_dequeue, random_words(seed or 0, seed2 or 0)

    def _can_give(self) -> bool:
        return len(self._items) > (0 if self.is_closed else self._reserve)

    def _pop(self) -> Any:
        items, index = self._items, next(self._words) % len(self._items)
        items[index], items[-1] = items[-1], items[index]
        return items.pop()

    def _put_back(self, taken: list[Any]) -> None:
        self._items += taken


class _ByPriority(list[Any]):
    """A heap, with the methods by which a queue uses its deque. Elements of equal priority keep their order."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)

    def append(self, element: Any) -> None:
        heapq.heappush(self, (int(element[0]), next(self._numbers), element))

    def popleft(self) -> Any:
        return heapq.heappop(self)[-1]

    def extendleft(self, elements: Iterable[Any]) -> None:
        for element in elements:
            heapq.heappush(self, (int(element[0]), -next(self._numbers), element))


class _PriorityQueue(Queue):
    def __init__(self, component_types: tuple[DType, ...], shapes: tuple[Dims, ...], capacity: int) -> None:
        super().__init__((dtypes.int64, *component_types), ((), *shapes) if shapes else (), capacity)
        self._items = _ByPriority()

    def check(self, shapes: list[tuple[int, ...]]) -> None:
        if shapes[0]:
            raise Refusal(f"needs a scalar for the priority, but got shape {show(shapes[0])}")
        super().check(shapes)

    def _reshuffle_after_fork(self) -> None:
        """Its order does not depend on that of its input."""


def _enqueue(queue: Queue, *element: Any) -> None:
    queue.check([x.shape if isinstance(x, np.ndarray) else () for x in element])
    queue.put([shared(element)])


def _enqueue_many(queue: Queue, *elements: Any) -> None:
    table = shared(columns(elements))
    queue.check([column.shape[1:] for column in table])
    queue.put(zip(*table, strict=True))


def _dequeue_many(may_be_fewer: bool) -> Callable[..., list[Array]]:
    def dequeue(queue: Queue, count: int, **attrs: Any) -> list[Array]:
        if count < 0:
            raise Refusal(f"cannot take {count} elements")
        return queue.batch(queue.take(count, may_be_fewer))

    return dequeue


def _unknown_shapes(*inputs: Any, component_types: tuple[DType, ...]) -> list[Dims]:
    return [None] * len(component_types)


_SETTINGS = {"component_types": attr.types, "shapes": attr.shapes(()), "capacity": attr.int(-1)}
register_resource("FIFOQueueV2", Queue, "handle", **_SETTINGS, **attr.SHARING)
register_resource("PaddingFIFOQueueV2", Queue, "handle", **_SETTINGS, **attr.SHARING)
register_resource(
    "PriorityQueueV2", _PriorityQueue, "handle",
    component_types=attr.types(()), shapes=attr.shapes, capacity=attr.int(-1), **attr.SHARING,
)  # fmt: skip
register_resource(
    "RandomShuffleQueueV2", _ShuffleQueue, "handle",
    **_SETTINGS, min_after_dequeue=attr.int(0), **attr.SEEDS, **attr.SHARING,
)  # fmt: skip
_QUEUE, _TIMEOUT = Input("handle", HANDLE), attr.int(-1).fixed
for _type, _add in (("QueueEnqueueV2", _enqueue), ("QueueEnqueueManyV2", _enqueue_many)):
    register_method(
        _type, (_QUEUE, mixed("components", "Tcomponents")), _add, flags=["enqueues", "never_waits"],
        timeout_ms=_TIMEOUT,
    )  # fmt: skip
register_method("QueueCloseV2", (_QUEUE,), Queue.close, cancel_pending_enqueues=attr.bool(False))
register_method(
    "QueueSizeV2", (_QUEUE,), lambda queue: np.int32(queue.size()), (dtypes.int32,), ("size",), flags=["inspects_only"]
)
register_method("QueueIsClosedV2", (_QUEUE,), lambda queue: np.bool_(queue.is_closed), (dtypes.bool,), ("is_closed",))
for _type, _inputs, _method in (
    ("QueueDequeueV2", (), lambda queue, **attrs: owned(queue.take(1)[0])),
    ("QueueDequeueManyV2", (setting("n", dtypes.int32),), _dequeue_many(may_be_fewer=False)),
    ("QueueDequeueUpToV2", (setting("n", dtypes.int32),), _dequeue_many(may_be_fewer=True)),
):
    register_method(
        _type, (_QUEUE, *_inputs), _method, ("component_types", ...), ("components",), _unknown_shapes,
        flags=["supplies_input"], component_types=attr.types, timeout_ms=_TIMEOUT,
    )  # fmt: skip
