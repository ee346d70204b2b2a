"""`tf.contrib.slim.prefetch_queue`."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import name_scope
from rtensor.data.queues import FIFOQueue, PaddingFIFOQueue
from rtensor.data.runners import QueueRunner, add_queue_runner

__all__ = ["prefetch_queue"]


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """A queue that threads keep filled with the values of a list or a dictionary of tensors."""
    names = sorted(tensors) if isinstance(tensors, dict) else None
    parts = list(tensors) if names is None else [tensors[key] for key in names]
    with name_scope(name, "prefetch_queue", parts):
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        queue = kind(capacity, [x.dtype for x in parts], [x.shape for x in parts], names, shared_name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        return queue


declare_names(__name__)
