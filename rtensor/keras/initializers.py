"""`tf.keras.initializers`: those of `tf.initializers`. Three have narrower defaults."""

from typing import Any

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.variables import initializers
from rtensor._engine.variables.initializers import (
    Constant,
    Identity,
    Initializer,
    Ones,
    Orthogonal,
    VarianceScaling,
    Zeros,
    he_normal,
    he_uniform,
    lecun_normal,
    lecun_uniform,
)
from rtensor.keras._identifiers import identified
from rtensor.keras.utils import deserialize_keras_object, serialize_keras_object

__all__ = [
    "Constant", "Identity", "Initializer", "Ones", "Orthogonal", "RandomNormal", "RandomUniform", "TruncatedNormal",
    "VarianceScaling", "Zeros", "constant", "deserialize", "get", "glorot_normal", "glorot_uniform", "he_normal",
    "he_uniform", "identity", "lecun_normal", "lecun_uniform", "normal", "ones", "orthogonal", "random_normal",
    "random_uniform", "serialize", "truncated_normal", "uniform", "zeros",
]  # fmt: skip


class RandomNormal(initializers.RandomNormal):
    """Normal values."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None, dtype: Any = float32) -> None:
        super().__init__(mean, stddev, seed, dtype)


class TruncatedNormal(initializers.TruncatedNormal):
    """Normal values within two standard deviations."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None, dtype: Any = float32) -> None:
        super().__init__(mean, stddev, seed, dtype)


class RandomUniform(initializers.RandomUniform):
    """Uniform values."""

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None, dtype: Any = float32
    ) -> None:
        super().__init__(minval, maxval, seed, dtype)


constant, identity, ones, orthogonal, zeros = Constant, Identity, Ones, Orthogonal, Zeros
glorot_normal, glorot_uniform = initializers.GlorotNormal, initializers.GlorotUniform
normal = random_normal = RandomNormal
truncated_normal = TruncatedNormal
uniform = random_uniform = RandomUniform

_FACTORIES = {function.__name__: function for function in (he_normal, he_uniform, lecun_normal, lecun_uniform)}
_NAMED = {name: item for name, item in list(globals().items()) if name in __all__} | {
    "GlorotNormal": glorot_normal, "GlorotUniform": glorot_uniform, "one": Ones, "zero": Zeros,
}  # fmt: skip


def serialize(initializer: Any) -> Any:
    """The class and config of an object, or the name of a function."""
    return serialize_keras_object(initializer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(config, _NAMED, custom_objects, "initializer")


def get(identifier: Any) -> Any:
    """The initialiser of this name or config. A function or `None` stays as it is."""
    if isinstance(identifier, str) and identifier in _FACTORIES:
        return _FACTORIES[identifier]()
    return identified(identifier, deserialize, "initializer")


declare_names(__name__)
