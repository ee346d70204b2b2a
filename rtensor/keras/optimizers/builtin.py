"""What the built-in optimisers share: each says only how one variable changes, for a dense or a sparse gradient."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.ops import arithmetic, dependencies, elementary, gathering, logic, scatter, state
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable
from rtensor.keras.optimizers.optimizer import ApplyState, OptimizerV2

#: Makes a graph of the formula of an update rule.
_TENSOR_MATH = SimpleNamespace(
    abs=elementary.abs, maximum=arithmetic.maximum, sqrt=elementary.sqrt, square=elementary.square, where=logic.where_v2
)


def apply_formula(formula: Callable[..., Any], variables: Sequence[Variable], rows: Any = None) -> Any:
    """Set variables, or some of their rows, to `formula(m, *variables)`, in ordinary ops, which the compiler fuses."""
    old = [convert(x) if rows is None else gathering.gather(x, rows) for x in variables]
    new = formula(_TENSOR_MATH, *old)
    with control_dependencies(new):
        pairs = zip(variables, new, strict=True)
        return dependencies.group(
            [state.assign(x, value) if rows is None else scatter.scatter_update(x, rows, value) for x, value in pairs]
        )


def values_and_rows(grad: Any) -> tuple[Any, Any]:
    """A dense gradient has `None` for its rows."""
    return (grad.values, grad.indices) if isinstance(grad, IndexedSlices) else (grad, None)


class BuiltinOptimizer(OptimizerV2):
    """`hypers` become variables. `settings` are plain attributes, which the config has too."""

    def __init__(
        self, name: str, kwargs: Mapping[str, Any], learning_rate: Any, hypers: Mapping[str, Any], **settings: Any
    ) -> None:
        super().__init__(name, **kwargs)
        self._hyper.update(learning_rate=kwargs.get("lr", learning_rate), decay=self._initial_decay, **hypers)
        self._hyper_names, self._setting_names = list(self._hyper), list(settings)
        vars(self).update(settings)

    def _slot_kinds(self) -> Sequence[str]:
        """The names of the slots that start at 0."""
        return ()

    def _step(self, grad: Any, var: Variable, shared: dict[str, Any]) -> Any:
        """The update. `grad` is a tensor, or `IndexedSlices` with distinct rows."""
        raise NotImplementedError

    def _create_slots(self, var_list: list[Variable]) -> None:
        for name in self._slot_kinds():
            for var in var_list:
                self.add_slot(var, name)

    def _with_slots(self, var: Variable) -> list[Variable]:
        return [var, *(self.get_slot(var, name) for name in self._slot_kinds())]

    def _prepare_local(self, var_device: Any, var_dtype: Any, apply_state: ApplyState) -> None:
        super()._prepare_local(var_device, var_dtype, apply_state)
        shared = apply_state[var_device, var_dtype]
        shared.update({name: convert(self._get_hyper(name, var_dtype)) for name in self._hyper_names[2:]})
        if "epsilon" in self._setting_names:
            shared["epsilon"] = convert(self.epsilon, var_dtype)

    def _step_number(self, dtype: Any) -> Any:
        return cast(self.iterations + 1, dtype)

    def _shared(self, var: Variable, apply_state: ApplyState | None) -> dict[str, Any]:
        key = var.device, var.dtype.base_dtype
        return (apply_state or {}).get(key) or self._fallback_apply_state(*key)

    def _resource_apply_dense(self, grad: Any, var: Variable, apply_state: Any = None) -> Any:
        return self._step(grad, var, self._shared(var, apply_state))

    def _resource_apply_sparse(self, grad: Any, var: Variable, indices: Any, apply_state: Any = None) -> Any:
        return self._step(IndexedSlices(grad, indices), var, self._shared(var, apply_state))

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Also takes those of Keras 2, where some optimisers have no count of steps."""
        super().set_weights([np.array(0), *weights] if len(weights) + 1 == len(self.weights) else weights)

    def get_config(self) -> dict[str, Any]:
        hypers = {name: self._serialize_hyperparameter(name) for name in self._hyper_names}
        return super().get_config() | hypers | {name: getattr(self, name) for name in self._setting_names}


def has_momentum(momentum: Any) -> bool:
    """A tensor or a function may come to have some."""
    if not isinstance(momentum, int | float | np.number):
        return True
    if not 0 <= momentum <= 1:
        raise ValueError(f"`momentum` must be between 0 and 1, not {momentum}.")
    return bool(momentum > 0)
