"""`tf.contrib.slim`: `contrib.layers` and `contrib.framework` under one name."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib import layers as layers, losses as losses, metrics as metrics
    from rtensor.contrib.framework import *  # noqa: F403
    from rtensor.contrib.layers import *  # noqa: F403
    from rtensor.contrib.slim import (
        initializers as initializers, learning as learning, model_analyzer as model_analyzer,
    )

declare_names(__name__)
