"""`tf.keras.regularizers`: functions from weights to a penalty."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.layers.arguments import L1L2, Regularizer, as_regularizer

__all__ = ["L1L2", "Regularizer", "get", "l1", "l1_l2", "l2"]


def get(identifier: Any) -> Any:
    """The regulariser of this name. A function or `None` stays as it is."""
    return as_regularizer(identifier)


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the magnitudes."""
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the squares."""
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """The sum of the two."""
    return L1L2(l1, l2)


declare_names(__name__)
