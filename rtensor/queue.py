"""`tf.queue`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data.queues import (
        FIFOQueue as FIFOQueue, PaddingFIFOQueue as PaddingFIFOQueue, PriorityQueue as PriorityQueue,
        QueueBase as QueueBase, RandomShuffleQueue as RandomShuffleQueue,
    )

declare_names(__name__)
