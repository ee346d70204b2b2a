"""The second version of AlexNet, which has one tower and no response normalisation."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.variables.initializers import constant_initializer, zeros_initializer
from rtensor.contrib import layers
from rtensor.contrib.slim.nets._classifiers import DENSE_DEFAULTS, classifier, plain_defaults

__all__ = ["alexnet_v2", "alexnet_v2_arg_scope"]


def alexnet_v2_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults of AlexNet's layers, for `arg_scope`."""
    return plain_defaults(weight_decay, constant_initializer(0.1))


def _features(net: Any) -> Any:
    net = layers.conv2d(net, 64, 11, 4, padding="VALID", scope="conv1")
    net = layers.conv2d(layers.max_pool2d(net, 3, 2, scope="pool1"), 192, 5, scope="conv2")
    net = layers.max_pool2d(net, 3, 2, scope="pool2")
    for number, depth in enumerate((384, 384, 256), 3):
        net = layers.conv2d(net, depth, 3, scope=f"conv{number}")
    return layers.max_pool2d(net, 3, 2, scope="pool5")


alexnet_v2 = classifier("alexnet_v2", _features, 5, DENSE_DEFAULTS, {"biases_initializer": zeros_initializer()})

declare_names(__name__)
