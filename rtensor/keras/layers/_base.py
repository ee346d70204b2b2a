"""What the built-in layers share: their constructors' arguments are their attributes, and their config."""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from rtensor._engine.core.shape import TensorShape
from rtensor.keras import activations, backend, constraints, initializers, regularizers
from rtensor.keras.engine.layer import Layer
from rtensor.layers.arguments import one_of

#: By the last word of an argument's name, the module that reads and writes its value.
_MODULES: dict[str, ModuleType] = {
    "activation": activations,
    "constraint": constraints,
    "initializer": initializers,
    "regularizer": regularizers,
}


def _read(key: str, value: Any) -> Any:
    if key == "data_format":
        return one_of(key, value or backend.image_data_format(), "channels_last", "channels_first")
    module = _MODULES.get(key.rpartition("_")[2])
    return module.get(value) if module else value


def _written(key: str, value: Any) -> Any:
    if module := _MODULES.get(key.rpartition("_")[2]):
        return module.serialize(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def with_arrays(config: Mapping[str, Any]) -> dict[str, Any]:
    """Keras 2 wrote an array as a dictionary."""
    return {
        key: np.array(value["value"]) if isinstance(value, dict) and value.get("type") == "ndarray" else value
        for key, value in config.items()
    }


def named_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """From a constructor's `locals()`."""
    return {key: value for key, value in arguments.items() if key not in ("self", "kwargs", "__class__")}


def sizes_in(shape: Any) -> list[Any]:
    return TensorShape(shape).as_list()


class Configured(Layer):
    """A constructor passes its `locals()` to `_configure`, and `_set_up` then checks and completes the attributes."""

    #: Arguments that are taken among the `kwargs` too, with their defaults.
    _further_arguments: ClassVar[Mapping[str, Any]] = {}
    _config_keys: tuple[str, ...] = ()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _configure(self, arguments: Mapping[str, Any]) -> None:
        given, general = named_arguments(arguments), dict(arguments["kwargs"])
        general |= {key: given.pop(key) for key in ("trainable", "name") if key in given}
        given = {key: general.pop(key, default) for key, default in self._further_arguments.items()} | given
        super().__init__(**general)
        for key, value in given.items():
            setattr(self, key, _read(key, value))
        self._config_keys = tuple(given)
        self._set_up()

    def _set_up(self) -> None:
        pass

    def _add(self, name: str, shape: Any, **options: Any) -> Any:
        """A weight that follows the arguments named after its first word, such as `kernel_initializer`."""
        prefix = name.partition("_")[0]
        recipe: dict[str, Any] = {"dtype": self.dtype, "trainable": True}
        recipe |= {key: getattr(self, f"{prefix}_{key}") for key in ("initializer", "regularizer", "constraint")}
        return self.add_weight(name, shape=tuple(shape), **recipe | options)

    def _arguments(self, *keys: str) -> dict[str, Any]:
        return {key: _written(key, getattr(self, key)) for key in keys}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._arguments(*self._config_keys)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**with_arrays(config))


class Elementwise(Configured):
    """A layer whose outputs have the shape and the mask of its inputs."""

    supports_masking = True

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


class Biased(Configured):
    """A layer that ends with an optional bias and an activation."""

    def _add_bias(self, *shape: int) -> None:
        self.bias = self._add("bias", shape) if self.use_bias else None
        self.built = True

    def _activate(self, x: Any) -> Any:
        return x if self.activation is None else self.activation(x)
