"""`tf.compat.v2.optimizers`: the base that libraries derive their own optimisers from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rtensor import train
from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops import scatter
from rtensor._engine.variables.variable import Variable
from rtensor.layers.arguments import as_initializer

__all__ = ["Optimizer"]


class _Steps(train.Optimizer):
    """Applies the gradients by the methods of an `Optimizer`."""

    def __init__(self, owner: Optimizer, name: str, variables: list[Variable]) -> None:
        super().__init__(True, name)
        self._owner, self._variables = owner, variables

    def _create_slots(self, var_list: list[Variable]) -> None:
        self._owner._create_slots(var_list)

    def _prepare(self) -> None:
        self._owner._prepare(self._variables)

    def _apply_dense(self, grad: Any, var: Variable) -> Any:
        return self._owner._resource_apply_dense(grad, var)

    def _apply_sparse(self, grad: Any, var: Variable) -> Any:
        return self._owner._resource_apply_sparse(grad.values, var, grad.indices)


class Optimizer:
    """A subclass makes its slots in `_create_slots`, and changes one variable in `_resource_apply_dense`."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        reject_unsupported("tf.compat.v2.optimizers.Optimizer", **kwargs)
        self._name, self._use_locking = name, True
        self._slots: dict[tuple[int, str], Variable] = {}
        self._iterations: Variable | None = None

    @property
    def iterations(self) -> Variable:
        """The number of steps taken."""
        if self._iterations is None:
            with init_scope():
                self._iterations = Variable(0, False, name=f"{self._name}/iter", dtype=dtypes.int64, use_resource=True)
        return self._iterations

    @property
    def weights(self) -> list[Variable]:
        """The count of steps, and the slots."""
        return [*([] if self._iterations is None else [self._iterations]), *self._slots.values()]

    def variables(self) -> list[Variable]:
        return self.weights

    def add_slot(self, var: Variable, slot_name: str, initializer: Any = "zeros") -> Variable:
        """The variable that is kept beside `var` under this name. The first call makes it."""
        if (key := (var._number, slot_name)) not in self._slots:
            start = initializer
            if isinstance(initializer, str) or callable(initializer):
                start = as_initializer(initializer)(var.shape, dtype=var.dtype.base_dtype)
            name = f"{self._name}/{var._shared_name}/{slot_name}"
            self._slots[key] = Variable(start, False, name=name, dtype=var.dtype.base_dtype, use_resource=True)
        return self._slots[key]

    def get_slot(self, var: Variable, slot_name: str) -> Variable:
        return self._slots[var._number, slot_name]

    def get_slot_names(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in self._slots))

    def get_gradients(self, loss: Any, params: Any) -> list[Any]:
        """The gradients of a graph's tensor, all of which must exist."""
        found = gradients(loss, nest.flatten(params))
        if missing := [x for x, gradient in zip(nest.flatten(params), found, strict=True) if gradient is None]:
            raise ValueError(f"Variable {missing[0]} has `None` for gradient.")
        return found

    def minimize(self, loss: Any, var_list: Any, grad_loss: Any = None, name: str | None = None) -> Any:
        """One step down the result of the function `loss`."""
        with GradientTape() as tape:
            if not callable(var_list):
                tape.watch(var_list)
            value = loss()
        variables = nest.flatten(var_list() if callable(var_list) else var_list)
        return self.apply_gradients(zip(tape.gradient(value, variables, grad_loss), variables, strict=True), name)

    def apply_gradients(self, grads_and_vars: Iterable[Any], name: str | None = None) -> Any:
        """Update each variable that has a gradient, and then count the step."""
        pairs = list(grads_and_vars)
        steps = _Steps(self, self._name, [variable for gradient, variable in pairs if gradient is not None])
        return steps.apply_gradients(pairs, self.iterations, name)

    def _create_slots(self, var_list: list[Variable]) -> None:
        """Call `add_slot` for what the updates need."""

    def _prepare(self, var_list: list[Variable]) -> None:
        """Make the tensors that all updates share."""

    def _resource_apply_dense(self, grad: Any, handle: Variable) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_dense.")

    def _resource_apply_sparse(self, grad: Any, handle: Variable, indices: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_sparse.")

    def _resource_scatter_add(self, x: Variable, i: Any, v: Any) -> Any:
        return scatter.scatter_add(x, i, v)

    def _resource_scatter_update(self, x: Variable, i: Any, v: Any) -> Any:
        return scatter.scatter_update(x, i, v)


declare_names(__name__)
