"""`tf.contrib.eager.Network`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rtensor.layers import Layer


class Network(Layer):
    """A layer that is made of others. A subclass passes each to `track_layer`, and applies them in `call`."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.layers: list[Layer] = []

    def track_layer(self, layer: Layer) -> Layer:
        """Count the layer's variables as the network's, and return it."""
        if not isinstance(layer, Layer):
            raise TypeError(f"track_layer needs a tf.layers.Layer, not {layer!r}.")
        if layer not in self.layers:
            self.layers.append(layer)
        return layer

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """A tracked layer, by its name or by its place."""
        if (name is None) == (index is None):
            raise ValueError("Exactly one of name and index must be given.")
        for place, layer in enumerate(self.layers):
            if place == index or layer.name == name:
                return layer
        raise ValueError(f"The network has no layer {name or index!r}: it has {[x.name for x in self.layers]}.")

    def _parts(self) -> Iterator[list[Any]]:
        return ([layer] for layer in self.layers)
