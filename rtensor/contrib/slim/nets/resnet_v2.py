"""ResNet, whose units start with the normalisation and the activation."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.activations import relu
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import add_arg_scope
from rtensor.contrib.slim.nets._resnets import LINEAR, Version
from rtensor.contrib.slim.nets.resnet_utils import conv2d_same, resnet_arg_scope, subsample

__all__ = [
    "bottleneck", "resnet_arg_scope", "resnet_v2", "resnet_v2_50", "resnet_v2_101", "resnet_v2_152", "resnet_v2_200",
    "resnet_v2_block",
]  # fmt: skip


@add_arg_scope
def bottleneck(
    inputs: Any,
    depth: int,
    depth_bottleneck: int,
    stride: int,
    rate: int = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Any:
    """A unit of three convolutions, added to its input."""
    with variable_scope(scope, "bottleneck_v2", [inputs]) as opened:
        active = layers.batch_norm(inputs, activation_fn=relu, scope="preact")
        if layers.utils.last_dimension(inputs.shape, 4) == depth:
            shortcut = subsample(inputs, stride, "shortcut")
        else:
            shortcut = layers.conv2d(active, depth, 1, stride=stride, scope="shortcut", **LINEAR)
        net = layers.conv2d(active, depth_bottleneck, 1, stride=1, scope="conv1")
        net = conv2d_same(net, depth_bottleneck, 3, stride, rate, "conv2")
        net = layers.conv2d(net, depth, 1, stride=1, scope="conv3", **LINEAR)
        return layers.utils.collect_named_outputs(outputs_collections, opened.name, shortcut + net)


_VERSION = Version("resnet_v2", bottleneck, activates_first=True)
resnet_v2, resnet_v2_block = _VERSION.network, _VERSION.block
resnet_v2_50, resnet_v2_101, resnet_v2_152, resnet_v2_200 = map(_VERSION.of_depth, (50, 101, 152, 200))

declare_names(__name__)
