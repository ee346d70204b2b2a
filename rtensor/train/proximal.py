"""Optimisers with L1 and L2 penalties built into the step, so that small weights become exactly zero."""

from __future__ import annotations

import operator
from typing import Any

from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import dependencies
from rtensor._engine.ops.assertions import require
from rtensor._engine.variables.variable import Variable
from rtensor.train.optimizer import Optimizer
from rtensor.train.update_rules import UpdateRule


def _soft_threshold(m: Any, x: Any, amount: Any) -> Any:
    """`x`, moved towards zero by `amount`, but not past it."""
    return x - m.minimum(m.maximum(x, -amount), amount)


def _proximal_descent(m: Any, var: Any, rate: Any, l1: Any, l2: Any, grad: Any) -> Any:
    return _soft_threshold(m, var - grad * rate, rate * l1) / (rate * l2 + 1)


_PROXIMAL_DESCENT = UpdateRule(
    "ProximalGradientDescent", ("var",), ("alpha", "l1", "l2", "delta"), _proximal_descent, gradient="delta"
)


class ProximalGradientDescentOptimizer(Optimizer):
    """A step of gradient descent, and then the proximal step of the penalties."""

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._l1, self._l2 = learning_rate, l1_regularization_strength, l2_regularization_strength

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._penalties = _penalties(self, l1=self._l1, l2=self._l2)

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return _PROXIMAL_DESCENT, {"alpha": self._learning_rate_tensor, **self._penalties}


def _penalties(optimizer: Optimizer, **strengths: Any) -> dict[str, Any]:
    return {key: optimizer._setting(value, f"{key}_regularization_strength") for key, value in strengths.items()}


def _positive(setting: Tensor, label: str, or_zero: bool = False) -> Tensor:
    """`setting`, behind an assertion unless it is known to be in range: a compiled update cannot fail."""
    exceeds, known = operator.ge if or_zero else operator.gt, setting._static.value
    if known is not None and exceeds(known, 0).all():
        return setting
    complaint = f"{label} must be positive{' or zero' * or_zero}, not"
    return dependencies.after([require(exceeds(setting, 0), [complaint, setting], summarize=1)], setting)


def _proximal_adagrad(m: Any, var: Any, total: Any, rate: Any, l1: Any, l2: Any, grad: Any) -> list[Any]:
    total = m.square(grad) + total
    return [_proximal_descent(m, var, rate / m.sqrt(total), l1, l2, grad), total]


_PROXIMAL_ADAGRAD = UpdateRule("ProximalAdagrad", ("var", "accum"), ("lr", "l1", "l2", "grad"), _proximal_adagrad)


class ProximalAdagradOptimizer(Optimizer):
    """A step of Adagrad, and then the proximal step of the penalties."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(f"initial_accumulator_value must be positive, not {initial_accumulator_value}.")
        super().__init__(use_locking, name)
        self._learning_rate, self._initial_accumulator_value = learning_rate, initial_accumulator_value
        self._l1, self._l2 = l1_regularization_strength, l2_regularization_strength

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = _positive(self._setting(self._learning_rate, "learning_rate"), "learning_rate")
        self._penalties = {
            key: _positive(strength, f"{key}_regularization_strength", or_zero=True)
            for key, strength in _penalties(self, l1=self._l1, l2=self._l2).items()
        }

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        arguments = {"accum": self.get_slot(var, "accumulator"), "lr": self._learning_rate_tensor}
        return _PROXIMAL_ADAGRAD, arguments | self._penalties


def _dual_averaging(m: Any, var: Any, total: Any, squares: Any, *operands: Any) -> list[Any]:
    grad, rate, l1, l2, step = operands
    total, squares, step = grad + total, m.square(grad) + squares, m.asarray(step, var.dtype)
    pull = _soft_threshold(m, total, m.maximum(l1, 0) * step)
    return [pull * -rate / (m.sqrt(squares) + l2 * step * rate), total, squares]


_ACCUMULATORS = ("gradient_accumulator", "gradient_squared_accumulator")
_ADAGRAD_DA = UpdateRule(
    "AdagradDA", ("var", *_ACCUMULATORS), ("grad", "lr", "l1", "l2", Input("global_step", int64)), _dual_averaging
)


class AdagradDAOptimizer(Optimizer):
    """Dual averaging with Adagrad's rates. A weight follows from the sum of its gradients and the count of steps."""

    def __init__(
        self,
        learning_rate: Any,
        global_step: Any,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        start = initial_gradient_squared_accumulator_value
        if start <= 0:
            raise ValueError(f"initial_gradient_squared_accumulator_value must be positive, not {start}.")
        super().__init__(use_locking, name)
        self._learning_rate, self._global_step = learning_rate, global_step
        self._initial_gradient_squared_accumulator_value = start
        self._l1, self._l2 = l1_regularization_strength, l2_regularization_strength

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            for slot, start in zip(_ACCUMULATORS, (0, self._initial_gradient_squared_accumulator_value), strict=True):
                self._filled_slot(var, start, slot, self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._penalties = _penalties(self, l1=self._l1, l2=self._l2)
        self._step = self._setting(self._global_step, "global_step") + 1

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        slots = {name: self.get_slot(var, name) for name in _ACCUMULATORS}
        return _ADAGRAD_DA, {"lr": self._learning_rate_tensor, "global_step": self._step, **slots, **self._penalties}


def _ftrl(m: Any, var: Any, total: Any, linear: Any, grad: Any, rate: Any, l1: Any, l2: Any, power: Any) -> list[Any]:
    new_total = m.square(grad) + total
    scale = m.power(new_total, -power)
    linear = (m.power(total, -power) - scale) / rate * var + grad + linear
    pull = _soft_threshold(m, linear, l1)
    return [m.where(pull == 0, 0, pull / (scale / -rate - 2 * l2)), new_total, linear]


def _shrinking_ftrl(m: Any, var: Any, total: Any, linear: Any, *operands: Any) -> list[Any]:
    grad, rate, l1, l2, shrinkage, power = operands
    return _ftrl(m, var, total, var * (2 * shrinkage) + linear, grad, rate, l1, l2, power)


_FTRL_REFS = ("var", "accum", "linear")
FTRL = UpdateRule("Ftrl", _FTRL_REFS, ("grad", "lr", "l1", "l2", "lr_power"), _ftrl)
SHRINKING_FTRL = UpdateRule(
    "FtrlV2", _FTRL_REFS, ("grad", "lr", "l1", "l2", "l2_shrinkage", "lr_power"), _shrinking_ftrl
)


class FtrlOptimizer(Optimizer):
    """Follow the regularised leader. The L2 penalty steadies the steps; shrinkage acts as a term of the loss."""

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        if learning_rate_power > 0:
            raise ValueError(f"learning_rate_power must be negative or zero, not {learning_rate_power}.")
        strengths = {"l1": l1_regularization_strength, "l2": l2_regularization_strength}
        if l2_shrinkage_regularization_strength:
            strengths["l2_shrinkage"] = l2_shrinkage_regularization_strength
        named = {f"{key}_regularization_strength": value for key, value in strengths.items()}
        for label, value in {"initial_accumulator_value": initial_accumulator_value, **named}.items():
            if value < 0:
                raise ValueError(f"{label} must be positive or zero, not {value}.")
        super().__init__(use_locking, name)
        self._learning_rate, self._learning_rate_power = learning_rate, learning_rate_power
        self._initial_accumulator_value, self._strengths = initial_accumulator_value, strengths
        self._accum_name, self._linear_name = accum_name or name, linear_name or name

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accum", self._accum_name)
            self._zeros_slot(var, "linear", self._linear_name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = _positive(self._setting(self._learning_rate, "learning_rate"), "learning_rate")
        self._penalties = _penalties(self, **self._strengths)
        self._learning_rate_power_tensor = self._setting(self._learning_rate_power, "learning_rate_power")

    def _rule_for(self, var: Variable) -> tuple[UpdateRule, dict[str, Any]]:
        return SHRINKING_FTRL if "l2_shrinkage" in self._penalties else FTRL, {
            "accum": self.get_slot(var, "accum"),
            "linear": self.get_slot(var, "linear"),
            "lr": self._learning_rate_tensor,
            "lr_power": self._learning_rate_power_tensor,
            **self._penalties,
        }
