"""Adam and its variants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import arithmetic, dependencies, scatter, state
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import sqrt
from rtensor._engine.ops.gathering import gather
from rtensor._engine.variables.variable import Variable
from rtensor.keras import backend
from rtensor.keras.optimizers.builtin import BuiltinOptimizer, apply_formula, values_and_rows
from rtensor.keras.optimizers.optimizer import ApplyState
from rtensor.keras.optimizers.rates import LearningRateSchedule
from rtensor.train.adam import ADAM, adam
from rtensor.train.update_rules import averaged, dense_gradient, flushed

#: By then, the product of Nadam's momenta is 0.
_STEPS_TO_UNDERFLOW = 1_000_000


class _TwoMoments(BuiltinOptimizer):
    def _slot_kinds(self) -> Sequence[str]:
        return "m", "v"

    def _prepare_local(self, var_device: Any, var_dtype: Any, apply_state: ApplyState) -> None:
        super()._prepare_local(var_device, var_dtype, apply_state)
        shared, step = apply_state[var_device, var_dtype], self._step_number(var_dtype)
        for name in "beta_1", "beta_2":
            beta = shared[name]
            shared |= {f"{name}_t": beta, f"{name}_power": beta**step, f"one_minus_{name}_t": 1 - beta}


class Adam(_TwoMoments):
    """As `tf.train.AdamOptimizer`. With `amsgrad`, it divides by the largest mean square so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: Any = 1e-7,
        amsgrad: bool = False,
        name: str = "Adam",
        **kwargs: Any,
    ) -> None:
        betas = {"beta_1": beta_1, "beta_2": beta_2}
        super().__init__(name, kwargs, learning_rate, betas, epsilon=epsilon or backend.epsilon(), amsgrad=amsgrad)

    def _slot_kinds(self) -> Sequence[str]:
        return ("m", "v", "vhat") if self.amsgrad else ("m", "v")

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        grad, variables = dense_gradient(grad, var), self._with_slots(var)
        scalars = [shared[key] for key in ("beta_1_power", "beta_2_power", "lr_t", "beta_1", "beta_2", "epsilon")]
        if self.amsgrad:
            return apply_formula(lambda m, *old: adam(m, *old[:3], *scalars, grad, peak=old[3]), variables)
        names = "m", "v", "beta1_power", "beta2_power", "lr", "beta1", "beta2", "epsilon"
        return ADAM.add_op(var, grad, dict(zip(names, variables[1:] + scalars, strict=True)))

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Also takes those of Keras 2, which has a third slot even without `amsgrad`."""
        count = len(self.weights)
        has_spare = not self.amsgrad and len(weights) == count + count // 2
        super().set_weights(weights[:count] if has_spare else weights)


class Adamax(_TwoMoments):
    """Adam, with a decaying maximum of the gradient's size in place of its root mean square."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: Any = 1e-7,
        name: str = "Adamax",
        **kwargs: Any,
    ) -> None:
        betas = {"beta_1": beta_1, "beta_2": beta_2}
        super().__init__(name, kwargs, learning_rate, betas, epsilon=epsilon or backend.epsilon())

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        values, rows = values_and_rows(grad)

        def formula(m: Any, var: Any, mean: Any, peak: Any) -> list[Any]:
            mean = averaged(m, mean, values, shared["beta_1"])
            peak = flushed(m, m.maximum(peak * shared["beta_2"], m.abs(values)))
            rate = shared["lr_t"] / (1 - shared["beta_1_power"])
            return [var - mean / (peak + shared["epsilon"]) * rate, mean, peak]

        return apply_formula(formula, self._with_slots(var), rows)


class Nadam(_TwoMoments):
    """Adam with Nesterov's momentum, which grows from `beta_1 / 2` at the rate `schedule_decay`."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: Any = 1e-7,
        name: str = "Nadam",
        **kwargs: Any,
    ) -> None:
        if isinstance(kwargs.get("lr", learning_rate), LearningRateSchedule):
            raise ValueError("Nadam takes no schedule as its learning rate.")
        kwargs["decay"] = kwargs.pop("schedule_decay", 0.004)
        betas = {"beta_1": beta_1, "beta_2": beta_2}
        super().__init__(name, kwargs, learning_rate, betas, epsilon=epsilon or backend.epsilon())
        #: The product of the momenta so far.
        self._m_cache: Any = None

    def _create_slots(self, var_list: list[Variable]) -> None:
        if self._m_cache is None:
            self._m_cache = self.add_weight("momentum_cache", [], var_list[0].dtype.base_dtype, "ones", False)
            self._weights.append(self._m_cache)
        super()._create_slots(var_list)

    def _decayed_lr(self, var_dtype: Any) -> Any:
        return self._get_hyper("learning_rate", var_dtype)  # here `decay` is that of the momentum's schedule

    def _momentum_at(self, step: Any) -> Any:
        fading = arithmetic.pow(convert(0.96, step.dtype), step * self._initial_decay)
        return self._get_hyper("beta_1", step.dtype) * (1 - 0.5 * fading)

    def _prepare(self, var_list: list[Variable]) -> ApplyState:
        momentum = self._momentum_at(self._step_number(self._m_cache.dtype.base_dtype))
        self._product = dependencies.identity(state.assign(self._m_cache, self._m_cache * momentum))
        return super()._prepare(var_list)

    def _prepare_local(self, var_device: Any, var_dtype: Any, apply_state: ApplyState) -> None:
        super()._prepare_local(var_device, var_dtype, apply_state)
        step, product = self._step_number(var_dtype), cast(self._product, var_dtype)
        now, following = self._momentum_at(step), self._momentum_at(step + 1)
        apply_state[var_device, var_dtype] |= {
            "gradient_share": (1 - now) / (1 - product),
            "mean_share": following / (1 - product * following),
        }

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        dense, (values, rows) = dense_gradient(grad, var), values_and_rows(grad)
        slots = self._with_slots(var)[1:]

        def moments(m: Any, mean: Any, square: Any) -> list[Any]:
            return [averaged(m, mean, dense, shared["beta_1"]), averaged(m, square, m.square(dense), shared["beta_2"])]

        # All rows of the moments decay, but only the gradient's rows of the variable move.
        with control_dependencies([apply_formula(moments, slots)]):
            mean, square = (slot.read_value() if rows is None else gather(slot.read_value(), rows) for slot in slots)
        direction = values * shared["gradient_share"] + mean * shared["mean_share"]
        step = direction * shared["lr_t"] / (sqrt(square / (1 - shared["beta_2_power"])) + shared["epsilon"])
        return state.assign_sub(var, step) if rows is None else scatter.scatter_sub(var, rows, step)

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Also takes those of Keras 2.2, which lack the product of the momenta. It follows from the count of steps."""
        if weights and len(weights) + 1 == len(self.weights):
            steps = np.arange(1, min(int(weights[0]), _STEPS_TO_UNDERFLOW) + 1)
            momenta = self._serialize_hyperparameter("beta_1") * (1 - 0.5 * 0.96 ** (steps * self._initial_decay))
            weights = [weights[0], momenta.prod(), *weights[1:]]
        super().set_weights(weights)

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        renamed = {"schedule_decay" if key == "decay" else key: value for key, value in config.items()}
        return super().from_config(renamed, custom_objects)
