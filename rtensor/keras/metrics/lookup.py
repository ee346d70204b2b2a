"""Metrics from their names and configs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor.keras import metrics
from rtensor.keras.losses import functions
from rtensor.keras.metrics.accuracies import accuracy
from rtensor.keras.metrics.means import MeanMetricWrapper
from rtensor.keras.utils.serialization import deserialize_keras_object, serialize_keras_object

#: What a name can stand for.
BY_NAME = {name: getattr(metrics, name) for name in set(dir(metrics)) - {"deserialize", "get", "serialize"}} | {
    "MeanMetricWrapper": MeanMetricWrapper,
    "accuracy": accuracy,
    "categorical_hinge": functions.categorical_hinge,
    "cosine_similarity": functions.cosine_proximity,
    "logcosh": functions.logcosh,
}


def serialize(metric: Any) -> Any:
    """A function's name, or an object's class name and config."""
    return serialize_keras_object(metric)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(config, BY_NAME, custom_objects, "metric function")


def get(identifier: Any) -> Any:
    """A metric from a name, a config or itself."""
    if isinstance(identifier, str | Mapping):
        return deserialize(identifier)
    if callable(identifier):
        return identifier
    raise ValueError(f"Could not interpret metric function identifier: {identifier!r}")
