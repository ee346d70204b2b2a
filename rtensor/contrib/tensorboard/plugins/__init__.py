"""`tf.contrib.tensorboard.plugins`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.tensorboard.plugins import projector as projector

declare_names(__name__)
