"""`tf.keras.regularizers`: functions from weights to a penalty."""

from dataclasses import dataclass
from typing import Any

from rtensor.core.missing import missing_name
from rtensor.ops import constants, elementary
from rtensor.ops.reductions import reduce_sum

__all__ = ["L1L2", "l1", "l1_l2", "l2"]

__getattr__ = missing_name(__name__)


@dataclass
class L1L2:
    """`l1` times the sum of the magnitudes, plus `l2` times the sum of the squares."""

    l1: float = 0.0
    l2: float = 0.0

    def __call__(self, x: Any) -> Any:
        parts = (self.l1, elementary.abs), (self.l2, elementary.square)
        terms = (factor * reduce_sum(measure(x)) for factor, measure in parts if factor)
        return sum(terms, 0.0) if self.l1 or self.l2 else constants.constant(0.0)


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the magnitudes."""
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    """`l` times the sum of the squares."""
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """The sum of the two."""
    return L1L2(l1, l2)
