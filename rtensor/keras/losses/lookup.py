"""Losses from their names and configs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor.keras import losses
from rtensor.keras.losses.functions import huber_loss
from rtensor.keras.utils.serialization import deserialize_keras_object, serialize_keras_object


def built_in() -> dict[str, Any]:
    """The losses that a name can stand for."""
    names = set(dir(losses)) - {"deserialize", "get", "serialize"}
    return {name: getattr(losses, name) for name in names} | {"huber_loss": huber_loss}


def serialize(loss: Any) -> Any:
    """A function's name, or an object's class name and config."""
    return serialize_keras_object(loss)


def deserialize(name: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(name, built_in(), custom_objects, "loss function")


def get(identifier: Any) -> Any:
    """A loss from a name, a config or itself."""
    if isinstance(identifier, str | Mapping):
        return deserialize(identifier)
    if identifier is None or callable(identifier):
        return identifier
    raise ValueError(f"Could not interpret loss function identifier: {identifier!r}")
