"""Scaling a loss up and its gradients down again, so that small gradients survive in float16."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core import nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import float32, int64
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.arithmetic import maximum, scalar_mul
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.dependencies import group, no_op
from rtensor._engine.ops.logic import is_finite, where_v2
from rtensor._engine.ops.reductions import reduce_all
from rtensor._engine.variables.variable import Variable
from rtensor.train.optimizer import Optimizer


class LossScale(abc.ABC):
    """A call gives the factor for the loss."""

    def __init__(self) -> None:
        self._weights: dict[str, Any] = {}

    @abc.abstractmethod
    def __call__(self) -> Tensor: ...

    @abc.abstractmethod
    def update(self, grads: Any) -> tuple[Any, Any]:
        """An op that adapts the factor to a step's gradients, and whether those should be applied."""

    @abc.abstractmethod
    def get_config(self) -> dict[str, Any]: ...

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> LossScale:
        return cls(**config)

    def _checkpoint_edges(self) -> dict[str, Any]:
        return self._weights


class FixedLossScale(LossScale):
    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        if not isinstance(loss_scale_value, int | float) or loss_scale_value < 1:
            raise ValueError(f"loss_scale_value must be a Python number of at least 1, not {loss_scale_value!r}.")
        self._value = float(loss_scale_value)

    def __call__(self) -> Tensor:
        return convert(self._value)

    def update(self, grads: Any) -> tuple[Any, Any]:
        return no_op(), True

    def get_config(self) -> dict[str, Any]:
        return {"loss_scale_value": self._value}


class DynamicLossScale(LossScale):
    """The factor shrinks at each step whose gradients are not finite, and grows after `increment_period` that are."""

    def __init__(
        self, initial_loss_scale: float = 2**15, increment_period: int = 2000, multiplier: float = 2.0
    ) -> None:
        super().__init__()
        self.initial_loss_scale, self.multiplier = float(initial_loss_scale), float(multiplier)
        self.increment_period = int(increment_period)
        with init_scope():
            for name, value, dtype in (
                ("current_loss_scale", self.initial_loss_scale, float32),
                ("good_steps", 0, int64),
            ):
                self._weights[name] = Variable(value, trainable=False, name=name, dtype=dtype, use_resource=True)

    def __call__(self) -> Tensor:
        return convert(self._weights["current_loss_scale"])

    def update(self, grads: Any) -> tuple[Any, Any]:
        dense = [getattr(x, "values", x) for x in nest.flatten(grads) if x is not None]
        is_good = reduce_all([reduce_all(is_finite(x)) for x in dense])
        scale, steps = self(), self._weights["good_steps"] + 1
        is_due, larger = steps >= self.increment_period, scale * self.multiplier
        scale = where_v2(
            is_good, where_v2(is_due & is_finite(larger), larger, scale), maximum(scale / self.multiplier, 1)
        )
        updates = zip(self._weights.values(), (scale, where_v2(is_good & ~is_due, steps, 0)), strict=True)
        return group(*(variable.assign(value) for variable, value in updates)), is_good

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("initial_loss_scale", "increment_period", "multiplier")}


class MixedPrecisionLossScaleOptimizer(Optimizer):
    """`opt`, on a scaled loss. `loss_scale` is a `LossScale`, a number or "dynamic"."""

    def __init__(self, opt: Optimizer, loss_scale: Any) -> None:
        if not isinstance(opt, Optimizer):
            raise ValueError(f"opt must be a tf.train.Optimizer, not {opt!r}.")
        super().__init__(opt._use_locking, opt.get_name())
        if not isinstance(loss_scale, LossScale):
            loss_scale = DynamicLossScale() if loss_scale == "dynamic" else FixedLossScale(loss_scale)
        self._optimizer, self._loss_scale = opt, loss_scale

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Variable]]:
        scale = self._loss_scale()

        def scaled(value: Any) -> Any:
            return value * cast(scale, value.dtype)

        whole = (lambda: scaled(loss())) if callable(loss) else scaled(loss)
        pairs = self._optimizer.compute_gradients(whole, var_list, grad_loss=grad_loss)
        return [(x if x is None else scalar_mul(cast(1 / scale, x.dtype), x), variable) for x, variable in pairs]

    def apply_gradients(self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None) -> Any:
        """A step whose gradients are not finite changes only the scale."""
        pairs = list(grads_and_vars)
        adapted, is_good = self._loss_scale.update([gradient for gradient, _ in pairs])

        def step() -> Any:
            return self._optimizer.apply_gradients(pairs, global_step, name)

        if executing_eagerly() or is_good is True:
            return group(step(), adapted) if is_good else None
        with init_scope():
            self._optimizer._create_slots([variable for gradient, variable in pairs if gradient is not None])
        return group(cond(is_good, lambda: group(step()), no_op), adapted)

    def variables(self) -> list[Variable]:
        return [*self._optimizer.variables(), *self._loss_scale._weights.values()]

    def _checkpoint_edges(self) -> dict[str, Any]:
        return {"base_optimizer": self._optimizer, "loss_scale": self._loss_scale}
