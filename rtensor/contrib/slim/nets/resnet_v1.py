"""ResNet, whose units end with the activation."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.activations import relu
from rtensor._engine.variables.scopes import variable_scope
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import add_arg_scope
from rtensor.contrib.slim.nets._resnets import Version
from rtensor.contrib.slim.nets.resnet_utils import conv2d_same, resnet_arg_scope, subsample

__all__ = [
    "bottleneck", "resnet_arg_scope", "resnet_v1", "resnet_v1_50", "resnet_v1_101", "resnet_v1_152", "resnet_v1_200",
    "resnet_v1_block",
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
    with variable_scope(scope, "bottleneck_v1", [inputs]) as opened:
        if layers.utils.last_dimension(inputs.shape, 4) == depth:
            shortcut = subsample(inputs, stride, "shortcut")
        else:
            shortcut = layers.conv2d(inputs, depth, 1, stride=stride, activation_fn=None, scope="shortcut")
        net = layers.conv2d(inputs, depth_bottleneck, 1, stride=1, scope="conv1")
        net = conv2d_same(net, depth_bottleneck, 3, stride, rate, "conv2")
        net = layers.conv2d(net, depth, 1, stride=1, activation_fn=None, scope="conv3")
        return layers.utils.collect_named_outputs(outputs_collections, opened.name, relu(shortcut + net))


_VERSION = Version("resnet_v1", bottleneck, activates_first=False)
resnet_v1, resnet_v1_block = _VERSION.network, _VERSION.block
resnet_v1_50, resnet_v1_101, resnet_v1_152, resnet_v1_200 = map(_VERSION.of_depth, (50, 101, 152, 200))

declare_names(__name__)
