"""`tf.train.queue_runner`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.data.runners import (
        Coordinator as Coordinator, QueueRunner as QueueRunner, add_queue_runner as add_queue_runner,
        start_queue_runners as start_queue_runners,
    )

declare_names(__name__)
