"""`tf.keras.constraints`: functions that an optimiser applies to weights after each update."""

from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.build import convert
from rtensor.keras import backend
from rtensor.keras._identifiers import identified
from rtensor.keras.utils import deserialize_keras_object, serialize_keras_object

__all__ = [
    "Constraint", "MaxNorm", "MinMaxNorm", "NonNeg", "RadialConstraint", "UnitNorm", "deserialize", "get", "max_norm",
    "maxnorm", "min_max_norm", "non_neg", "nonneg", "radial_constraint", "serialize", "unit_norm", "unitnorm",
]  # fmt: skip


class Constraint:
    """The base of all constraints. It changes nothing."""

    def __call__(self, w: Any) -> Any:
        return w

    def get_config(self) -> dict[str, Any]:
        return {}


class _Norm(Constraint):
    """Scales the vectors along `axis` to the lengths that `_lengths` wants."""

    axis: Any

    def _lengths(self, found: Any) -> Any:
        return 1.0

    def __call__(self, w: Any) -> Any:
        found = backend.sqrt(backend.sum(backend.square(w), self.axis, keepdims=True))
        return w * (self._lengths(found) / (found + backend.epsilon()))


class UnitNorm(_Norm):
    """Gives the vectors along `axis` a length of 1."""

    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def get_config(self) -> dict[str, Any]:
        return {"axis": self.axis}


class MaxNorm(_Norm):
    """Shortens the vectors along `axis` that are longer than `max_value`."""

    def __init__(self, max_value: Any = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def _lengths(self, found: Any) -> Any:
        return backend.clip(found, 0, self.max_value)

    def get_config(self) -> dict[str, Any]:
        return {"max_value": self.max_value, "axis": self.axis}


class MinMaxNorm(_Norm):
    """Moves the lengths of the vectors along `axis` a share `rate` of the way into a range."""

    def __init__(self, min_value: Any = 0.0, max_value: Any = 1.0, rate: Any = 1.0, axis: Any = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def _lengths(self, found: Any) -> Any:
        return self.rate * backend.clip(found, self.min_value, self.max_value) + (1 - self.rate) * found

    def get_config(self) -> dict[str, Any]:
        return {"min_value": self.min_value, "max_value": self.max_value, "rate": self.rate, "axis": self.axis}


class NonNeg(Constraint):
    """Sets negative weights to 0."""

    def __call__(self, w: Any) -> Any:
        return backend.maximum(w, 0.0)


class RadialConstraint(Constraint):
    """Gives each ring of a square kernel one value: that of its lower right corner."""

    def __call__(self, w: Any) -> Any:
        shape = backend.int_shape(w := convert(w))
        if shape is None or len(shape) != 4 or shape[0] != shape[1]:
            raise ValueError(f"RadialConstraint needs a kernel of the shape [n, n, inputs, outputs], not {w.shape}.")
        side = shape[0]
        outward = np.maximum(np.arange(side), np.arange(side)[::-1])
        corners = np.maximum.outer(outward, outward)
        return backend.gather(backend.reshape(w, [side * side, *shape[2:]]), corners * (side + 1))


max_norm = maxnorm = MaxNorm
non_neg = nonneg = NonNeg
unit_norm = unitnorm = UnitNorm
min_max_norm, radial_constraint = MinMaxNorm, RadialConstraint

_NAMED = {name: item for name, item in list(globals().items()) if name in __all__}


def serialize(constraint: Any) -> Any:
    """The class and config of an object, or the name of a function."""
    return serialize_keras_object(constraint)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(config, _NAMED, custom_objects, "constraint")


def get(identifier: Any) -> Any:
    """The constraint of this name or config. A function or `None` stays as it is."""
    return identified(identifier, deserialize, "constraint")


declare_names(__name__)
