"""The base of Keras's optimisers: hyperparameters, slots, and from gradients to one op that applies them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from rtensor import logging
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import dtypes, nest
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.deferred import resume_restore
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.scopes import colocate_with, control_dependencies, name_scope
from rtensor._engine.ops import scatter, state
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization
from rtensor.keras import backend, initializers
from rtensor.keras.optimizers import rates
from rtensor.keras.optimizers.base import BaseOptimizer
from rtensor.keras.optimizers.rates import LearningRateSchedule
from rtensor.keras.utils.serialization import has_arg
from rtensor.train.optimizer import summed_rows
from rtensor.train.slots import SlotOwner

#: For each device and dtype, the tensors that the updates of such variables share.
ApplyState = dict[tuple[Any, Any], dict[str, Any]]


class OptimizerV2(BaseOptimizer, SlotOwner):
    """A subclass makes its slots in `_create_slots`, and changes one variable in `_resource_apply_dense`.

    Hyperparameters are attributes. Each becomes a variable when first needed, so that it can change between steps.
    """

    def __init__(self, name: str, **kwargs: Any) -> None:
        self._hyper: dict[str, Any] = {}
        self._take_options(kwargs, "lr", "decay")
        self._name, self._use_locking = name or type(self).__name__.lower(), True
        self._initial_decay = kwargs.get("decay", 0.0)
        self._slots: dict[tuple[int, str], Variable] = {}
        self._weights: list[Variable] = []
        self._named_weights: dict[str, Variable] = {}
        self._iterations: Variable | None = None
        self._hypers_created = False

    # Steps

    def minimize(self, loss: Any, var_list: Any, grad_loss: Any = None, name: str | None = None) -> Any:
        """One step down the result of the function `loss`. `var_list` may be a function too."""
        return self.apply_gradients(self._compute_gradients(loss, var_list, grad_loss), name=name)

    def _compute_gradients(self, loss: Any, var_list: Any, grad_loss: Any = None) -> list[tuple[Any, Variable]]:
        if not callable(loss):
            raise TypeError(f"`loss` must be a function, not {loss!r}. For a tensor, use `get_updates(loss, params)`.")
        with GradientTape() as tape:
            if not callable(var_list):
                tape.watch(var_list)
            value = loss()
        variables = nest.flatten(self._call_if_callable(var_list))
        with name_scope(f"{self._name}/gradients"):
            return list(zip(self._clipped(tape.gradient(value, variables, grad_loss)), variables, strict=True))

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        """A list of the op that takes one step down a graph's tensor."""
        return [self.apply_gradients(zip(self.get_gradients(loss, params), nest.flatten(params), strict=True))]

    def apply_gradients(self, grads_and_vars: Iterable[Sequence[Any]], name: str | None = None) -> Any:
        """Update each variable that has a gradient, and then add 1 to `iterations`. Gradients are not clipped here."""
        pairs = _with_gradients(list(grads_and_vars))
        variables = [variable for _, variable in pairs]
        with name_scope(self._name, values=variables if executing_eagerly() else [grad for grad, _ in pairs]):
            self._create_all_weights(variables)
            apply_state = self._prepare(variables)
            with name_scope(name or self._name):
                updates = [self._update(grad, variable, apply_state) for grad, variable in pairs]
                with control_dependencies(updates):
                    counted = self.iterations.assign_add(1)
            return counted if executing_eagerly() else counted.op

    def _update(self, grad: Any, var: Variable, apply_state: ApplyState) -> Any:
        def state_for(method: str) -> dict[str, Any]:
            return {"apply_state": apply_state} if _takes_state(getattr(type(self), method)) else {}

        with name_scope(f"update_{var._shared_name}"), colocate_with(var):
            if isinstance(grad, IndexedSlices):
                options = state_for("_resource_apply_sparse")
                update = self._resource_apply_sparse_duplicate_indices(grad.values, var, grad.indices, **options)
            else:
                update = self._resource_apply_dense(convert(grad), var, **state_for("_resource_apply_dense"))
            if var.constraint is None:
                return update
            with control_dependencies([update]):
                return state.assign(var, var.constraint(var.read_value()))

    # Variables

    def _create_all_weights(self, var_list: list[Variable]) -> None:
        with init_scope():
            self.iterations  # noqa: B018 - it comes first among the weights
            self._create_hypers()
            self._create_slots(var_list)
            resume_restore(self)

    @property
    def iterations(self) -> Variable:
        """The number of steps taken."""
        if self._iterations is None:
            self.iterations = self.add_weight("iter", [], dtypes.int64, trainable=False)
        assert self._iterations is not None
        return self._iterations

    @iterations.setter
    def iterations(self, variable: Variable) -> None:
        if self._iterations is not None:
            raise RuntimeError("`iterations` cannot be replaced once it exists.")
        self._iterations = variable
        self._weights.append(variable)

    @property
    def weights(self) -> list[Variable]:
        """The count of steps and the slots, in the order in which they were made."""
        return self._weights

    def variables(self) -> list[Variable]:
        """The same as `weights`."""
        return self._weights

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = "zeros",
        trainable: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
    ) -> Variable:
        """A variable that checkpoints keep with the optimiser. It does not join `weights`."""
        options = {"trainable": trainable, "synchronization": synchronization, "aggregation": aggregation}
        self._named_weights[name] = variable = _new_variable(name, shape, dtype or "float32", initializer, **options)
        resume_restore(self)
        return variable

    def add_slot(self, var: Variable, slot_name: str, initializer: Any = "zeros") -> Variable:
        """The variable that is kept beside `var` under this name. The first call makes it."""
        if (key := (var._number, slot_name)) not in self._slots:
            with colocate_with(var):
                name = f"{var._shared_name}/{slot_name}"
                self._slots[key] = _new_variable(name, var.shape, var.dtype.base_dtype, initializer, trainable=False)
            self._weights.append(self._slots[key])
        return self._slots[key]

    def get_slot(self, var: Variable, slot_name: str) -> Variable:
        """What `add_slot` made."""
        if (slot := self._existing_slot(var, slot_name)) is None:
            raise KeyError(f"{self._name} has no slot {slot_name!r} for {var.name}.")
        return slot

    def get_slot_names(self) -> list[str]:
        """The names that `get_slot` knows so far."""
        return list(dict.fromkeys(name for _, name in self._slots))

    def _existing_slot(self, var: Variable, name: str) -> Variable | None:
        return self._slots.get((var._number, name))

    def _checkpoint_edges(self) -> dict[str, Any]:
        return self._named_weights | {name: x for name, x in self._hyper.items() if isinstance(x, Variable)}

    # Hyperparameters

    def __getattr__(self, name: str) -> Any:
        if (key := _hyper_name(name)) in vars(self).get("_hyper", ()):
            return self._get_hyper(key)
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        if (key := _hyper_name(name)) in vars(self).get("_hyper", ()):
            self._set_hyper(key, value)
        else:
            super().__setattr__(name, value)

    def _set_hyper(self, name: str, value: Any) -> None:
        if isinstance(self._hyper.get(name), Variable) and not callable(value):
            backend.set_value(self._hyper[name], backend.get_value(value))
        else:
            self._hyper[name] = value

    def _get_hyper(self, name: str, dtype: Any = None) -> Any:
        self._create_hypers()
        if isinstance(value := self._hyper[name], LearningRateSchedule):
            return value
        value = self._call_if_callable(value)
        return cast(value, dtype) if dtype else value

    def _create_hypers(self) -> None:
        if not self._hypers_created:
            self._hypers_created = True
            for name, value in sorted(self._hyper.items()):
                if not (is_tensor(value) or callable(value)):
                    self._hyper[name] = self.add_weight(name, [], initializer=value, trainable=False)

    def _decayed_lr(self, var_dtype: Any) -> Any:
        rate = self._get_hyper("learning_rate", var_dtype)
        if isinstance(rate, LearningRateSchedule):
            rate = cast(rate(cast(self.iterations, var_dtype)), var_dtype)
        if self._initial_decay > 0:
            rate = rate / (1 + self._get_hyper("decay", var_dtype) * cast(self.iterations, var_dtype))
        return rate

    def _serialize_hyperparameter(self, hyperparameter_name: str) -> Any:
        if isinstance(value := self._hyper[hyperparameter_name], LearningRateSchedule):
            return rates.serialize(value)
        return backend.get_value(self._call_if_callable(value))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make such an optimiser. A subclass adds its own."""
        return {"name": self._name, **self._clipping()}

    @classmethod
    def from_config(cls, config: Mapping[str, Any], custom_objects: Any = None) -> Self:
        """The inverse of `get_config`."""
        arguments = {_hyper_name(key): value for key, value in config.items()}
        if isinstance(arguments.get("learning_rate"), Mapping):
            arguments["learning_rate"] = rates.deserialize(arguments["learning_rate"], custom_objects)
        return cls(**arguments)

    # What a subclass overrides or calls. Users' subclasses rely on these names.

    def _create_slots(self, var_list: list[Variable]) -> None:
        """Call `add_slot` for what the updates need."""

    def _prepare(self, var_list: list[Variable]) -> ApplyState:
        apply_state: ApplyState = {(var.device, var.dtype.base_dtype): {} for var in var_list}
        for device, dtype in list(apply_state):
            self._prepare_local(device, dtype, apply_state)
        return apply_state

    def _prepare_local(self, var_device: Any, var_dtype: Any, apply_state: ApplyState) -> None:
        if "learning_rate" in self._hyper:
            apply_state[var_device, var_dtype]["lr_t"] = convert(self._decayed_lr(var_dtype))

    def _fallback_apply_state(self, var_device: Any, var_dtype: Any) -> dict[str, Any]:
        apply_state: ApplyState = {(var_device, var_dtype): {}}
        self._prepare_local(var_device, var_dtype, apply_state)
        return apply_state[var_device, var_dtype]

    def _resource_apply_dense(self, grad: Any, handle: Variable, apply_state: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_dense.")

    def _resource_apply_sparse(self, grad: Any, handle: Variable, indices: Any, apply_state: Any = None) -> Any:
        """The update for a gradient whose indices are distinct."""
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_sparse.")

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, var: Variable, indices: Any, **kwargs: Any) -> Any:
        sums, rows = summed_rows(grad, indices)
        return self._resource_apply_sparse(sums, var, rows, **kwargs)

    def _resource_scatter_add(self, x: Variable, i: Any, v: Any) -> Any:
        return scatter.scatter_add(x, i, v)

    def _resource_scatter_update(self, x: Variable, i: Any, v: Any) -> Any:
        return scatter.scatter_update(x, i, v)

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param


def _hyper_name(name: str) -> str:
    return "learning_rate" if name == "lr" else name


def _new_variable(name: str, shape: Any, dtype: Any, initializer: Any, **options: Any) -> Variable:
    """`initializer` is a value, an initialiser or the name of one."""

    def start() -> Any:
        if isinstance(initializer, str) or callable(initializer):
            return initializers.get(initializer)(shape, dtype=dtypes.as_dtype(dtype))
        return initializer

    with init_scope():
        variable = Variable(start, name=name, dtype=dtype, use_resource=True, **options)
        backend.track_variable(variable)
    return variable


def _with_gradients(pairs: list[Sequence[Any]]) -> list[tuple[Any, Variable]]:
    for _, variable in pairs:
        if not isinstance(variable, Variable):
            raise NotImplementedError(f"An optimizer can update only a tf.Variable, not {variable!r}.")
    if without := [variable.name for grad, variable in pairs if grad is None]:
        if len(without) == len(pairs):
            raise ValueError(f"No gradients provided for any variable: {without}.")
        logging.warning("The loss has no gradients for %s.", without)
    return [(grad, variable) for grad, variable in pairs if grad is not None]


@functools.lru_cache
def _takes_state(method: Any) -> bool:
    return has_arg(method, "apply_state")
