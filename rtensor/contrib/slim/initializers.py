"""`tf.contrib.slim.initializers`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib._initializers import (
        variance_scaling_initializer as variance_scaling_initializer, xavier_initializer as xavier_initializer,
        xavier_initializer_conv2d as xavier_initializer_conv2d,
    )

declare_names(__name__)
