"""`Coordinator`, which stops threads together, and `QueueRunner`, which keeps a queue supplied."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.errors import OpError, OutOfRangeError
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import add_to_collection, get_default_graph
from rtensor._engine.runtime.session import Session
from rtensor._formats.graphs.stored_collections import in_scope, without_scope
from rtensor._formats.protos.model_messages import QueueRunnerDef
from rtensor.data.queue_state import Feeder


class Coordinator:
    """Any thread may ask all to stop. The first error that is reported comes out of `join`."""

    def __init__(self, clean_stop_exception_types: Iterable[type[BaseException]] | None = None) -> None:
        self._clean = (OutOfRangeError,) if clean_stop_exception_types is None else tuple(clean_stop_exception_types)
        self._stop = threading.Event()
        self._lock = released_at_fork(threading.Lock())
        self._threads: set[threading.Thread] = set()
        self._error: BaseException | None = None
        self.joined = False

    def request_stop(self, ex: Any = None) -> None:
        """`ex` is an exception, or what `sys.exc_info()` gives."""
        error = ex[1] if isinstance(ex, tuple) else ex
        error = None if isinstance(error, self._clean) else error
        with self._lock:
            if self.joined and error is not None:
                raise error
            if not self._stop.is_set():
                self._error = error
                self._stop.set()

    def clear_stop(self) -> None:
        with self._lock:
            self.joined, self._error = False, None
            self._stop.clear()

    def should_stop(self) -> bool:
        return self._stop.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        return self._stop.wait(timeout)

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """A block whose error becomes a request to stop."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        with self._lock:
            self._threads.add(thread)

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for these threads and the registered ones: after a request to stop, only for the grace period."""
        with self._lock:
            listed = self._threads.union(threads or ())
        if any(thread.is_alive() for thread in listed):
            # TensorFlow looks once a second, so it also waits for threads that another is just starting.
            deadline = time.monotonic() + 1
            while any(thread.ident is None for thread in listed) and time.monotonic() < deadline:
                if self.wait_for_stop(0.005):
                    break
        awaited = [thread for thread in listed if thread.is_alive()]
        for thread in awaited:
            while thread.is_alive() and not self.should_stop():
                thread.join(0.1)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in awaited:
            thread.join(max(0, deadline - time.monotonic()))
        with self._lock:
            self.joined, self._threads = True, set()
        self.raise_requested_exception()
        if not ignore_live_threads and (names := [thread.name for thread in awaited if thread.is_alive()]):
            raise RuntimeError(f"Coordinator stopped with threads still running: {' '.join(names)}")

    def raise_requested_exception(self) -> None:
        if self._error is not None:
            raise self._error


class _Starter(threading.Thread):
    """Stands for a runner's thread. Starting it hands an op to the queue, and after that it has nothing to do."""

    def __init__(self, queue: Any, feeder: Feeder, daemon: bool) -> None:
        super().__init__(
            name=f"QueueRunnerThread-{feeder.runner.name}-{getattr(feeder.op, 'name', feeder.op)}", daemon=daemon
        )
        self._queue, self._feeder = queue, feeder

    def start(self) -> None:
        super().start()
        self._queue.feeders.append(self._feeder)
        super().join()

    def join(self, timeout: float | None = None) -> None:
        """Do the work that a thread would have done by its end, or until it found the queue full."""
        super().join(timeout)
        if timeout is None:
            self._queue.exhaust(self._feeder)


class QueueRunner:
    """Once started, it runs `enqueue_ops` in turn whenever the queue lacks elements, and closes it when all end."""

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Operation | None = None,
        cancel_op: Operation | None = None,
        queue_closed_exception_types: Sequence[type[OpError]] | None = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if executing_eagerly():
            raise RuntimeError("QueueRunners are not supported when eager execution is enabled. Use tf.data.")
        if queue_runner_def is not None:
            if queue is not None or enqueue_ops:
                raise ValueError("queue_runner_def and queue are mutually exclusive.")
            queue, close_op, cancel_op, *enqueue_ops = _stored_ops(queue_runner_def, import_scope)
        if queue is None or not enqueue_ops:
            raise ValueError("Must provide queue and enqueue_ops.")
        self.queue, self.enqueue_ops = queue, enqueue_ops
        self.close_op = queue.close() if close_op is None else close_op
        self.cancel_op = queue.close(cancel_pending_enqueues=True) if cancel_op is None else cancel_op
        self.queue_closed_exception_types = tuple(queue_closed_exception_types or [OutOfRangeError])
        self.exceptions_raised: list[Exception] = []

    @property
    def name(self) -> str:
        return str(self.queue.name)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A QueueRunnerDef with the names of the runner's ops, or `None` if it is outside `export_scope`."""
        if export_scope and not self.name.startswith(export_scope):
            return None
        queue, close, cancel, *enqueue = (
            without_scope(x.name, export_scope) for x in (self, self.close_op, self.cancel_op, *self.enqueue_ops)
        )
        return QueueRunnerDef(queue_name=queue, enqueue_op_name=enqueue, close_op_name=close, cancel_op_name=cancel)

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> QueueRunner:
        """The runner whose ops a QueueRunnerDef names."""
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)

    def create_threads(
        self, sess: Any, coord: Coordinator | None = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each op, to be started for the op to run; or none, if this runner is at work already."""
        queue = sess.run(f"{self.name}:0")
        if any(feeder.runner is self for feeder in queue.feeders):
            return []

        threads: list[threading.Thread] = [_Starter(queue, Feeder(op, self, coord), daemon) for op in self.enqueue_ops]
        for thread in threads if start else ():
            thread.start()
        return threads


def _stored_ops(stored: Any, scope: str | None) -> list[Any]:
    names = (stored.queue_name, stored.close_op_name, stored.cancel_op_name, *stored.enqueue_op_name)
    return [get_default_graph()._as_operation(in_scope(name, scope)) for name in names]


def add_queue_runner(qr: QueueRunner, collection: str = "queue_runners") -> None:
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = "queue_runners",
) -> list[threading.Thread]:
    """Start all runners of the session's graph."""
    if executing_eagerly() and sess is None:
        raise RuntimeError("Queues are not compatible with eager execution.")
    if (sess := get_default_session() if sess is None else sess) is None:
        raise ValueError("Cannot start queue runners: No default session is registered. Pass one: sess=sess.")
    if not isinstance(sess, Session):
        if not hasattr(sess, "should_stop"):
            raise TypeError(f"sess must be a tf.Session, not {type(sess)}.")
        return []  # a monitored session has started them
    runners = sess.graph.get_collection(collection)
    return [thread for each in runners for thread in each.create_threads(sess, coord=coord, daemon=daemon, start=start)]
