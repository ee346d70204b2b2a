"""`tf.keras.regularizers`: functions from weights to a penalty."""

from collections.abc import Mapping
from typing import Any, Self

from rtensor import math
from rtensor._engine.core.namespaces import declare_names
from rtensor.keras import backend
from rtensor.keras._identifiers import identified
from rtensor.keras.utils import deserialize_keras_object, serialize_keras_object

__all__ = ["L1L2", "Regularizer", "deserialize", "get", "l1", "l1_l2", "l2", "serialize"]


class Regularizer:
    """The base of the classes whose objects give a penalty for weights."""

    def __call__(self, x: Any) -> Any:
        return 0.0

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


class L1L2(Regularizer):
    """`l1` times the sum of the magnitudes, plus `l2` times the sum of the squares."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = backend.cast_to_floatx(l1), backend.cast_to_floatx(l2)

    def __call__(self, x: Any) -> Any:
        parts = (self.l1, math.abs), (self.l2, math.square)
        terms = (float(factor) * math.reduce_sum(measure(x)) for factor, measure in parts if factor)
        return sum(terms, 0.0) if self.l1 or self.l2 else backend.constant(0.0)

    def get_config(self) -> dict[str, Any]:
        return {"l1": float(self.l1), "l2": float(self.l2)}


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the magnitudes."""
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the squares."""
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """The sum of the two."""
    return L1L2(l1, l2)


_FACTORIES: dict[str, Any] = {"l1": l1, "l2": l2, "l1_l2": l1_l2}
_NAMED = {"L1L2": L1L2, "Regularizer": Regularizer, **_FACTORIES}


def serialize(regularizer: Any) -> Any:
    """The class and config of an object, or the name of a function."""
    return serialize_keras_object(regularizer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    """The inverse of `serialize`."""
    return deserialize_keras_object(config, _NAMED, custom_objects, "regularizer")


def get(identifier: Any) -> Any:
    """The regulariser of this name or config. A function or `None` stays as it is."""
    if isinstance(identifier, str) and identifier in _FACTORIES:
        return _FACTORIES[identifier]()
    return identified(identifier, deserialize, "regularizer")


declare_names(__name__)
