"""The VGG networks of 11, 16 and 19 layers."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.activations import relu
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor.contrib import layers
from rtensor.contrib._arg_scope import arg_scope
from rtensor.contrib.slim.nets._classifiers import Network, classifier

__all__ = ["vgg_16", "vgg_19", "vgg_a", "vgg_arg_scope"]


def vgg_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults of VGG's layers, for `arg_scope`."""
    with (
        arg_scope(
            [layers.conv2d, layers.fully_connected],
            activation_fn=relu,
            weights_regularizer=layers.l2_regularizer(weight_decay),
            biases_initializer=zeros_initializer(),
        ),
        arg_scope([layers.conv2d], padding="SAME") as defaults,
    ):
        return defaults


def _vgg(name: str, *repeats: int) -> Network:
    def features(net: Any) -> Any:
        for number, (count, depth) in enumerate(zip(repeats, (64, 128, 256, 512, 512), strict=True), 1):
            net = layers.repeat(net, count, layers.conv2d, depth, 3, scope=f"conv{number}")
            net = layers.max_pool2d(net, 2, scope=f"pool{number}")
        return net

    return classifier(name, features, 7, {}, {})


vgg_a = _vgg("vgg_a", 1, 1, 2, 2, 2)
vgg_16 = _vgg("vgg_16", 2, 2, 3, 3, 3)
vgg_19 = _vgg("vgg_19", 2, 2, 4, 4, 4)

declare_names(__name__)
