"""`tf.contrib.staging`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor.data.queues import FIFOQueue, QueueBase

__all__ = ["StagingArea"]


class StagingArea:
    """Holds tensors from one run for a later one, first in and first out."""

    def __init__(
        self,
        dtypes: Any,
        shapes: Any = None,
        names: Sequence[str] | None = None,
        shared_name: str | None = None,
        capacity: int = 0,
        memory_limit: int = 0,
    ) -> None:
        reject_unsupported("StagingArea", memory_limit=memory_limit or None)
        queue = FIFOQueue(capacity or -1, dtypes, shared_name=shared_name, name="StagingArea")
        self._queue = QueueBase(queue.dtypes, shapes, names, queue.queue_ref)  # these shapes may be partly known
        self.name, self.dtypes, self.shapes, self.names = queue.name, queue.dtypes, self._queue.shapes, names
        self.capacity, self.memory_limit = capacity, memory_limit

    def put(self, values: Any, name: str | None = None) -> Any:
        """The op that adds an element: a list of tensors, or with `names` a dictionary."""
        return self._queue.enqueue(values, name)

    def get(self, name: str | None = None) -> Any:
        """The oldest element, which a run removes."""
        taken = self._queue.dequeue(name)
        return taken if isinstance(taken, list | dict) else [taken]

    def size(self, name: str | None = None) -> Any:
        """The number of elements."""
        return self._queue.size(name)


declare_names(__name__)
