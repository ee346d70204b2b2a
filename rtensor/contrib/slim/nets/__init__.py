"""`tf.contrib.slim.nets`: image networks, with the names of variables that their published checkpoints have."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib.slim.nets import (
        alexnet as alexnet, inception as inception, overfeat as overfeat, resnet_utils as resnet_utils,
        resnet_v1 as resnet_v1, resnet_v2 as resnet_v2, vgg as vgg,
    )

declare_names(__name__)
