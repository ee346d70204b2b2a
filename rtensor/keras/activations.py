"""`tf.keras.activations`."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.layers.arguments import as_activation

__all__ = ["get"]


def get(identifier: Any) -> Any:
    """The activation of this name. A function stays as it is, and `None` is the identity."""
    return as_activation("linear" if identifier is None else identifier)


declare_names(__name__)
