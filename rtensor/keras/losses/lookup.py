"""Losses from their names and configs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor.keras import losses
from rtensor.keras.losses.functions import huber_loss
from rtensor.keras.utils.serialization import deserialize_keras_object, serialize_keras_object

#: What a name can stand for.
BY_NAME = {name: getattr(losses, name) for name in set(dir(losses)) - {"deserialize", "get", "serialize"}}
BY_NAME["huber_loss"] = huber_loss


def serialize(loss: Any) -> Any:
    """A function's name, or an object's class name and config."""
    return serialize_keras_object(loss)


def deserialize(name: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(name, BY_NAME, custom_objects, "loss function")


def get(identifier: Any) -> Any:
    """A loss from a name, a config or itself."""
    if isinstance(identifier, str | Mapping):
        return deserialize(identifier)
    if identifier is None or callable(identifier):
        return identifier
    raise ValueError(f"Could not interpret loss function identifier: {identifier!r}")
