"""Gradient descent, plain and with momentum."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, scatter
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable
from rtensor.train.optimizer import Optimizer
from rtensor.train.update_rules import UpdateRule, flushed

DESCENT = UpdateRule(
    "GradientDescent", ("var",), ("alpha", "delta"), lambda m, var, rate, grad: var - grad * rate,
    gradient="delta", sparse=False,
)  # fmt: skip


class GradientDescentOptimizer(Optimizer):
    """`variable -= learning_rate * gradient`."""

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return DESCENT, {"alpha": self._learning_rate_tensor}

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        steps = grad.values * casts.cast(self._learning_rate_tensor, var.dtype.base_dtype)
        return scatter.scatter_sub(var, grad.indices, steps, self._use_locking)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        return self._apply_sparse(grad, var)  # the step is linear, so repeated rows need not be summed first

    def _resource_apply_sparse_duplicate_indices(self, grad: Tensor, handle: Variable, indices: Tensor) -> Any:
        return self._resource_apply_sparse(grad, handle, indices)


def _momentum(m: Any, var: Any, velocity: Any, rate: Any, grad: Any, momentum: Any, use_nesterov: bool) -> list[Any]:
    velocity = flushed(m, velocity * momentum + grad)
    return [var - (velocity * momentum + grad if use_nesterov else velocity) * rate, velocity]


_MOMENTUM = UpdateRule(
    "Momentum", ("var", "accum"), ("lr", "grad", "momentum"), _momentum, use_nesterov=attr.bool(False)
)


class MomentumOptimizer(Optimizer):
    """Steps along `velocity = momentum * velocity + gradient`; with `use_nesterov`, along the next such velocity."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = learning_rate, momentum, use_nesterov

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._momentum_tensor = self._setting(self._momentum, "momentum")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return _MOMENTUM, {
            "accum": self.get_slot(var, "momentum"),
            "lr": self._learning_rate_tensor,
            "momentum": self._momentum_tensor,
            "use_nesterov": bool(self._use_nesterov),
        }
