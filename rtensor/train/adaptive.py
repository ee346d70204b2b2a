"""Optimisers that divide each element's step by the size of its past gradients."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.variables.variable import Variable
from rtensor.train.optimizer import Optimizer
from rtensor.train.update_rules import UpdateRule, averaged, flushed


def adagrad(
    m: Any, var: Any, total: Any, rate: Any, grad: Any, update_slots: bool = True, epsilon: Any = None
) -> list[Any]:
    total = m.square(grad) + total if update_slots else total * 1  # every result must be a new array
    return [grad * -rate / (m.sqrt(total) if epsilon is None else m.sqrt(total) + epsilon) + var, total]


_ADAGRAD = UpdateRule("Adagrad", ("var", "accum"), ("lr", "grad"), adagrad, update_slots=attr.bool(True))


class AdagradOptimizer(Optimizer):
    """Divides the gradient by the root of the sum of its squares so far."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(f"initial_accumulator_value must be positive, not {initial_accumulator_value}.")
        super().__init__(use_locking, name)
        self._learning_rate, self._initial_accumulator_value = learning_rate, initial_accumulator_value

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return _ADAGRAD, {"accum": self.get_slot(var, "accumulator"), "lr": self._learning_rate_tensor}


def _adadelta(m: Any, var: Any, square: Any, step_square: Any, *operands: Any) -> list[Any]:
    rate, rho, epsilon, grad = operands
    square = flushed(m, m.square(grad) * (1 - rho) + square * rho)
    step = m.sqrt(step_square + epsilon) / m.sqrt(square + epsilon) * grad
    return [step * -rate + var, square, flushed(m, m.square(step) * (1 - rho) + step_square * rho)]


ADADELTA = UpdateRule("Adadelta", ("var", "accum", "accum_update"), ("lr", "rho", "epsilon", "grad"), _adadelta)


class AdadeltaOptimizer(Optimizer):
    """Scales the gradient by the root mean square of recent steps, over that of recent gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "accum", self._name)
            self._zeros_slot(var, "accum_update", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "lr")
        self._rho_t = self._setting(self._rho, "rho")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return ADADELTA, {
            "accum": self.get_slot(var, "accum"),
            "accum_update": self.get_slot(var, "accum_update"),
            "lr": self._lr_t,
            "rho": self._rho_t,
            "epsilon": self._epsilon_t,
        }


def _rms_prop(m: Any, var: Any, square: Any, step: Any, *operands: Any, mean: Any = None) -> list[Any]:
    rate, rho, momentum, epsilon, grad = operands
    square = averaged(m, square, m.square(grad), rho)
    step = grad * rate / m.sqrt((square if mean is None else square - m.square(mean)) + epsilon) + step * momentum
    return [var - step, square, flushed(m, step)]


def _centered_rms_prop(m: Any, var: Any, mean: Any, square: Any, step: Any, *operands: Any) -> list[Any]:
    _, rho, _, _, grad = operands
    mean = averaged(m, mean, grad, rho)
    var, square, step = _rms_prop(m, var, square, step, *operands, mean=mean)
    return [var, mean, square, step]


_RMS_OPERANDS = ("lr", "rho", "momentum", "epsilon", "grad")
RMS_PROP = UpdateRule("RMSProp", ("var", "ms", "mom"), _RMS_OPERANDS, _rms_prop)
CENTERED_RMS_PROP = UpdateRule("CenteredRMSProp", ("var", "mg", "ms", "mom"), _RMS_OPERANDS, _centered_rms_prop)


class RMSPropOptimizer(Optimizer):
    """Divides the gradient by its recent root mean square, which starts at 1; if `centered`, by its deviation."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum, self._epsilon = learning_rate, decay, momentum, epsilon
        self._centered = centered

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, 1, "rms", self._name)
            if self._centered:
                self._zeros_slot(var, "mg", self._name)
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._decay_tensor = self._setting(self._decay, "decay")
        self._momentum_tensor = self._setting(self._momentum, "momentum")
        self._epsilon_tensor = self._setting(self._epsilon, "epsilon")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        arguments = {
            "ms": self.get_slot(var, "rms"),
            "mom": self.get_slot(var, "momentum"),
            "lr": self._learning_rate_tensor,
            "rho": self._decay_tensor,
            "momentum": self._momentum_tensor,
            "epsilon": self._epsilon_tensor,
        }
        if self._centered:
            return CENTERED_RMS_PROP, arguments | {"mg": self.get_slot(var, "mg")}
        return RMS_PROP, arguments
