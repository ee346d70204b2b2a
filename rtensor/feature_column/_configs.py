"""Columns to and from the configs in Keras's files."""

from __future__ import annotations

import dataclasses
from typing import Any

from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor.feature_column import _sequences, _vectors, categories, numeric
from rtensor.feature_column.columns import Column
from rtensor.keras import initializers
from rtensor.keras.utils import deserialize_keras_object, serialize_keras_object

_KINDS = {
    name: kind
    for module in (categories, _sequences, _vectors, numeric)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Column) and dataclasses.is_dataclass(kind)
}


def serialize_feature_column(fc: Any) -> Any:
    """A column's class and fields, as plain data. A function is given by its name."""
    if isinstance(fc, Column):
        return {
            "class_name": type(fc).__name__,
            "config": {k: serialize_feature_column(x) for k, x in vars(fc).items()},
        }
    if isinstance(fc, tuple):
        return tuple(map(serialize_feature_column, fc))
    return fc.name if isinstance(fc, DType) else serialize_keras_object(fc) if callable(fc) else fc


def deserialize_feature_column(config: Any, custom_objects: Any = None) -> Any:
    """The inverse. `custom_objects` has the functions that the column names."""
    if isinstance(config, list | tuple):
        return tuple(deserialize_feature_column(item, custom_objects) for item in config)
    if not isinstance(config, dict):
        return config
    if (kind := _KINDS.get(config["class_name"])) is None:
        raise ValueError(f"Unknown feature column: {config['class_name']}.")

    def field(name: str, value: Any) -> Any:
        match name:
            case "dtype":
                return as_dtype(value)
            case "initializer":
                return initializers.deserialize(value, custom_objects)
            case "normalizer_fn":
                return deserialize_keras_object(value, None, custom_objects, name)
        return deserialize_feature_column(value, custom_objects)

    return kind(**{name: field(name, value) for name, value in config["config"].items()})
