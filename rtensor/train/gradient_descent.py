"""Plain gradient descent."""

from __future__ import annotations

from typing import Any

from rtensor.core.dims import Dims
from rtensor.core.dtypes import INEXACT
from rtensor.core.opdef import OpDef, ref, register
from rtensor.core.static import Static
from rtensor.core.tensor import Tensor
from rtensor.ops import casts
from rtensor.ops._build import apply, convert
from rtensor.ops._rules import equal_shapes, with_rank
from rtensor.ops.variables import Variable
from rtensor.train.optimizer import Optimizer


def _descent_shape(var: Static, rate: Static, gradient: Static) -> Dims:
    with_rank(rate, 0, "learning_rate")
    return equal_shapes(var, gradient)


def _descend(m: Any, var: Any, rate: Any, gradient: Any) -> Any:
    return var - rate * gradient


register(OpDef(
    "ApplyGradientDescent", (ref("var"), "alpha", "delta"), _descent_shape, _descend, dtypes=INEXACT, scalar=_descend,
    allocates=True,
))  # fmt: skip


class GradientDescentOptimizer(Optimizer):
    """`variable -= learning_rate * gradient`."""

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        rate = self._learning_rate
        self._learning_rate_tensor = convert(rate() if callable(rate) else rate, name="learning_rate")

    def _apply_dense(self, grad: Tensor, var: Variable) -> Tensor:
        rate = casts.cast(self._learning_rate_tensor, var.dtype)
        return apply("ApplyGradientDescent", var, rate, grad, use_locking=self._use_locking)
