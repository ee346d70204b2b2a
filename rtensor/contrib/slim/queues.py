"""`tf.contrib.slim.queues`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.data.runners import Coordinator, start_queue_runners

__all__ = ["QueueRunners"]


@contextmanager
def QueueRunners(session: Any) -> Iterator[None]:
    """A block during which the graph's queue runners run."""
    coordinator = Coordinator()
    threads = start_queue_runners(session, coordinator)
    try:
        yield
    finally:
        coordinator.request_stop()
        coordinator.join(threads)


declare_names(__name__)
