"""The fast model of OverFeat (Sermanet and others, 2013)."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor.contrib import layers
from rtensor.contrib.slim.nets._classifiers import DENSE_DEFAULTS, classifier, plain_defaults

__all__ = ["overfeat", "overfeat_arg_scope"]


def overfeat_arg_scope(weight_decay: float = 0.0005) -> Any:
    """The defaults of OverFeat's layers, for `arg_scope`."""
    return plain_defaults(weight_decay, zeros_initializer())


def _features(net: Any) -> Any:
    net = layers.max_pool2d(layers.conv2d(net, 64, 11, 4, padding="VALID", scope="conv1"), 2, scope="pool1")
    net = layers.max_pool2d(layers.conv2d(net, 256, 5, padding="VALID", scope="conv2"), 2, scope="pool2")
    for number, depth in enumerate((512, 1024, 1024), 3):
        net = layers.conv2d(net, depth, 3, scope=f"conv{number}")
    return layers.max_pool2d(net, 2, scope="pool5")


overfeat = classifier("overfeat", _features, 6, DENSE_DEFAULTS, {"biases_initializer": zeros_initializer()}, 3072, 231)

declare_names(__name__)
