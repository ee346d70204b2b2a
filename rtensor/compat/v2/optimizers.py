"""`tf.compat.v2.optimizers`: those of Keras."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.optimizers import *  # noqa: F403

declare_names(__name__)
