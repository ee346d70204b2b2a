"""Optimisers that divide each element's step by the size of its past gradients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from rtensor._engine.variables.variable import Variable
from rtensor.keras import backend, initializers
from rtensor.keras.optimizers.builtin import BuiltinOptimizer, apply_formula, has_momentum, values_and_rows
from rtensor.train.adaptive import ADADELTA, CENTERED_RMS_PROP, RMS_PROP, adagrad
from rtensor.train.proximal import FTRL, SHRINKING_FTRL
from rtensor.train.update_rules import averaged, dense_gradient


def _check_not_negative(**values: Any) -> None:
    for name, value in values.items():
        if value < 0:
            raise ValueError(f"{name} must be positive or zero, not {value}.")


class Adagrad(BuiltinOptimizer):
    """Divides the gradient by the root of the sum of its squares so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: Any = 1e-7,
        name: str = "Adagrad",
        **kwargs: Any,
    ) -> None:
        start = {"initial_accumulator_value": initial_accumulator_value}
        _check_not_negative(**start)
        super().__init__(name, kwargs, learning_rate, {}, **start, epsilon=epsilon or backend.epsilon())

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self.add_slot(var, "accumulator", initializers.Constant(self.initial_accumulator_value))

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        values, rows = values_and_rows(grad)

        def formula(m: Any, var: Any, total: Any) -> list[Any]:
            return adagrad(m, var, total, shared["lr_t"], values, epsilon=shared["epsilon"])

        return apply_formula(formula, [var, self.get_slot(var, "accumulator")], rows)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        """In Keras 2, whose configs do not say, the sums start at 0."""
        return super().from_config({"initial_accumulator_value": 0.0, **config}, custom_objects)


class Adadelta(BuiltinOptimizer):
    """As `tf.train.AdadeltaOptimizer`."""

    def __init__(
        self, learning_rate: Any = 0.001, rho: Any = 0.95, epsilon: Any = 1e-7, name: str = "Adadelta", **kwargs: Any
    ) -> None:
        super().__init__(name, kwargs, learning_rate, {"rho": rho}, epsilon=epsilon or backend.epsilon())

    def _slot_kinds(self) -> Sequence[str]:
        return "accum_grad", "accum_var"

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        _, square, step_square = self._with_slots(var)
        scalars = {"lr": shared["lr_t"], "rho": shared["rho"], "epsilon": shared["epsilon"]}
        return ADADELTA.add_op(var, grad, {"accum": square, "accum_update": step_square, **scalars})


class RMSprop(BuiltinOptimizer):
    """Divides the gradient by its recent root mean square, which starts at 0; if `centered`, by its deviation.

    `epsilon` is added to the root, but with `momentum` to the square.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-7,
        centered: bool = False,
        name: str = "RMSprop",
        **kwargs: Any,
    ) -> None:
        hypers = {"rho": rho, "momentum": momentum}
        super().__init__(name, kwargs, learning_rate, hypers, epsilon=epsilon or backend.epsilon(), centered=centered)
        self._momentum = has_momentum(momentum)

    def _slot_kinds(self) -> Sequence[str]:
        return [
            name for name, is_kept in (("rms", True), ("momentum", self._momentum), ("mg", self.centered)) if is_kept
        ]

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        variables, rate, rho, epsilon = self._with_slots(var), shared["lr_t"], shared["rho"], shared["epsilon"]
        if self._momentum:
            slots = dict(zip(("ms", "mom", "mg"), variables[1:], strict=False))
            scalars = {"lr": rate, "rho": rho, "momentum": shared["momentum"], "epsilon": epsilon}
            return (CENTERED_RMS_PROP if self.centered else RMS_PROP).add_op(var, grad, slots | scalars)
        grad = dense_gradient(grad, var)

        def formula(m: Any, var: Any, square: Any, mean: Any = None) -> list[Any]:
            averages = [spread := averaged(m, square, m.square(grad), rho)]
            if mean is not None:
                averages.append(mean := averaged(m, mean, grad, rho))
                spread = m.maximum(spread - m.square(mean), 0)  # rounding can take it below
            return [var - grad * rate / (m.sqrt(spread) + epsilon), *averages]

        return apply_formula(formula, variables)


class Ftrl(BuiltinOptimizer):
    """As `tf.train.FtrlOptimizer`."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        name: str = "Ftrl",
        l2_shrinkage_regularization_strength: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if learning_rate_power > 0:
            raise ValueError(f"learning_rate_power must be negative or zero, not {learning_rate_power}.")
        strengths = {
            "l1_regularization_strength": l1_regularization_strength,
            "l2_regularization_strength": l2_regularization_strength,
        }
        settings = {
            "initial_accumulator_value": initial_accumulator_value,
            "l2_shrinkage_regularization_strength": l2_shrinkage_regularization_strength,
        }
        _check_not_negative(**strengths, **settings)
        super().__init__(
            name, kwargs, learning_rate, {"learning_rate_power": learning_rate_power, **strengths}, **settings
        )

    def _create_slots(self, var_list: list[Variable]) -> None:
        for var in var_list:
            self.add_slot(var, "accumulator", initializers.Constant(self.initial_accumulator_value))
            self.add_slot(var, "linear")

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        arguments = {
            "accum": self.get_slot(var, "accumulator"),
            "linear": self.get_slot(var, "linear"),
            "lr": shared["lr_t"],
            "lr_power": shared["learning_rate_power"],
            "l1": shared["l1_regularization_strength"],
            "l2": shared["l2_regularization_strength"],
        }
        if shrinkage := self.l2_shrinkage_regularization_strength:
            return SHRINKING_FTRL.add_op(var, grad, arguments | {"l2_shrinkage": shrinkage})
        return FTRL.add_op(var, grad, arguments)
