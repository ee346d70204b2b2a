"""Optimisers from their names and configs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor.keras import backend
from rtensor.keras.optimizers.adam import Adam, Adamax, Nadam
from rtensor.keras.optimizers.adaptive import Adadelta, Adagrad, Ftrl, RMSprop
from rtensor.keras.optimizers.base import BaseOptimizer
from rtensor.keras.optimizers.gradient_descent import SGD
from rtensor.keras.optimizers.legacy import TFOptimizer
from rtensor.keras.utils.serialization import deserialize_keras_object, serialize_keras_object
from rtensor.train.optimizer import Optimizer

#: What a name in lower case stands for.
BY_NAME = {kind.__name__.lower(): kind for kind in (Adadelta, Adagrad, Adam, Adamax, Ftrl, Nadam, RMSprop, SGD)}


def serialize(optimizer: Any) -> Any:
    """The class name and config."""
    return serialize_keras_object(optimizer)


def deserialize(config: Mapping[str, Any], custom_objects: Any = None) -> Any:
    """The inverse of `serialize`. The case of a built-in name does not matter."""
    name = str(config["class_name"])
    known = {name: BY_NAME[name.lower()]} if name.lower() in BY_NAME else {}
    return deserialize_keras_object(config, known, custom_objects, "optimizer")


def get(identifier: Any) -> Any:
    """An optimiser from a name, a config, itself, or one of `tf.train`."""
    if isinstance(identifier, BaseOptimizer):
        return identifier
    if isinstance(identifier, Optimizer):
        backend.track_tf_optimizer(identifier)
        return TFOptimizer(identifier)
    if isinstance(identifier, str | Mapping):
        return deserialize({"class_name": identifier, "config": {}} if isinstance(identifier, str) else identifier)
    raise ValueError(f"Could not interpret optimizer identifier: {identifier!r}")
