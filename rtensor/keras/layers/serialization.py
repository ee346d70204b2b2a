"""Layers to and from their configs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rtensor import keras
from rtensor._engine.core.defaults import switches
from rtensor._engine.core.namespaces import imported
from rtensor.keras.utils import deserialize_keras_object

#: The classes that a config may name, besides those of `tf.keras.layers`: the module of each, and its name there.
_OTHERS = {
    "AddLoss": ("rtensor.keras.engine.op_layers", "AddLoss"),
    "AddMetric": ("rtensor.keras.engine.op_layers", "AddMetric"),
    "BatchNormalizationV1": ("rtensor.keras.layers", "BatchNormalization"),
    "BatchNormalizationV2": ("rtensor.keras.layers", "BatchNormalization"),
    "ConvLSTM2DCell": ("rtensor.keras.layers.conv_lstm", "ConvLSTM2DCell"),
    "Model": ("rtensor.keras", "Model"),
    "Network": ("rtensor.keras", "Model"),
    "PeepholeLSTMCell": ("rtensor.keras.layers.cells", "PeepholeLSTMCell"),
    "SequenceFeatures": ("rtensor.keras.experimental", "SequenceFeatures"),
    "Sequential": ("rtensor.keras", "Sequential"),
    "TensorFlowOpLayer": ("rtensor.keras.engine.op_layers", "TensorFlowOpLayer"),
}
_CHANGED = "BatchNormalization", "GRU", "GRUCell", "LSTM", "LSTMCell"


class _Classes(Mapping[str, Any]):
    """Each is loaded when it is asked for."""

    def _homes(self) -> dict[str, tuple[str, str]]:
        names = (name for name in dir(keras.layers) if name[0].isupper() and name not in ("Input", "InputSpec"))
        changed = {name: ("rtensor.keras.layers.v2", name) for name in _CHANGED if switches.v2}
        return {name: ("rtensor.keras.layers", name) for name in names} | _OTHERS | changed

    def __getitem__(self, name: str) -> Any:
        return imported(*self._homes()[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._homes())

    def __len__(self) -> int:
        return len(self._homes())


def serialize(layer: Any) -> dict[str, Any]:
    """The name of its class, and its config."""
    return {"class_name": type(layer).__name__, "config": layer.get_config()}


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """A new layer or model, from what `serialize` gave."""
    return deserialize_keras_object(config, _Classes(), custom_objects, "layer")
