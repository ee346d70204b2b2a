"""Adam."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import colocate_with, control_dependencies
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable
from rtensor.train.optimizer import Optimizer
from rtensor.train.update_rules import UpdateRule, averaged, dense_gradient


def adam(
    m: Any, var: Any, mean: Any, square: Any, *operands: Any, use_nesterov: bool = False, peak: Any = None
) -> list[Any]:
    """AMSGrad also keeps the `peak` of the mean square, and divides by that."""
    beta1_power, beta2_power, rate, beta1, beta2, epsilon, grad = operands
    mean, square = averaged(m, mean, grad, beta1), averaged(m, square, m.square(grad), beta2)
    squares = [square] if peak is None else [square, m.maximum(peak, square)]
    direction = grad * (1 - beta1) + mean * beta1 if use_nesterov else mean
    corrected_rate = rate * m.sqrt(1 - beta2_power) / (1 - beta1_power)
    return [direction * -corrected_rate / (m.sqrt(squares[-1]) + epsilon) + var, mean, *squares]


ADAM = UpdateRule(
    "Adam", ("var", "m", "v"), ("beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon", "grad"), adam,
    sparse=False, use_nesterov=attr.bool(False),
)  # fmt: skip


class AdamOptimizer(Optimizer):
    """Steps along `m / (sqrt(v) + epsilon)`, where `m` and `v` are moving averages of the gradient and its square.

    The correction for their start at zero is in the rate. A sparse gradient moves every row, as `m` decays.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _create_slots(self, var_list: list[Variable]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", first)
        self._create_non_slot_variable(self._beta2, "beta2_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        graph = self._graph_in_use()
        return self._get_non_slot_variable("beta1_power", graph), self._get_non_slot_variable("beta2_power", graph)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "learning_rate")
        self._beta1_t = self._setting(self._beta1, "beta1")
        self._beta2_t = self._setting(self._beta2, "beta2")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        beta1_power, beta2_power = self._get_beta_accumulators()
        return ADAM, {
            "m": self.get_slot(var, "m"),
            "v": self.get_slot(var, "v"),
            "beta1_power": beta1_power,
            "beta2_power": beta2_power,
            "lr": self._lr_t,
            "beta1": self._beta1_t,
            "beta2": self._beta2_t,
            "epsilon": self._epsilon_t,
        }

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        return self._apply_rule(dense_gradient(grad, var), var)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Operation:
        beta1_power, beta2_power = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(beta1_power):
            advanced = [
                power.assign(power * beta, self._use_locking)
                for power, beta in ((beta1_power, self._beta1_t), (beta2_power, self._beta2_t))
            ]
        return super()._finish(update_ops + advanced, name_scope)
