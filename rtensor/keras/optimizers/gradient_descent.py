"""Gradient descent, plain and with momentum."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.ops import scatter
from rtensor._engine.variables.variable import Variable
from rtensor.keras.optimizers.builtin import BuiltinOptimizer, apply_formula, has_momentum, values_and_rows
from rtensor.train.gradient_descent import DESCENT
from rtensor.train.update_rules import flushed


class SGD(BuiltinOptimizer):
    """Adds `velocity = momentum * velocity - learning_rate * gradient`; with `nesterov`, the next such velocity."""

    def __init__(
        self, learning_rate: Any = 0.01, momentum: Any = 0.0, nesterov: bool = False, name: str = "SGD", **kwargs: Any
    ) -> None:
        super().__init__(name, kwargs, learning_rate, {"momentum": momentum}, nesterov=nesterov)
        self._momentum = has_momentum(momentum)

    def _slot_kinds(self) -> Sequence[str]:
        return ["momentum"] if self._momentum else []

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        (values, rows), rate, momentum = values_and_rows(grad), shared["lr_t"], shared["momentum"]

        def formula(m: Any, var: Any, velocity: Any) -> list[Any]:
            descent = values * rate
            velocity = flushed(m, velocity * momentum - descent)
            return [var + (velocity * momentum - descent if self.nesterov else velocity), velocity]

        if self._momentum:
            return apply_formula(formula, self._with_slots(var), rows)
        return (
            DESCENT.add_op(var, grad, {"alpha": rate})
            if rows is None
            else scatter.scatter_sub(var, rows, values * rate)
        )

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Also takes those of Keras 2, which keeps velocities even without momentum."""
        super().set_weights(weights if self._momentum else weights[:1])

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, var: Variable, indices: Any, **kwargs: Any) -> Any:
        if self._momentum:
            return super()._resource_apply_sparse_duplicate_indices(grad, var, indices, **kwargs)
        return self._resource_apply_sparse(grad, var, indices, **kwargs)  # linear, so rows need not be summed first
