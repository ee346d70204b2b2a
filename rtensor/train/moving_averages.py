"""Exponential moving averages of variables and tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.eager import EagerTensor
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.scopes import GraphKeys, colocate_with, current_graph, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, dependencies, state
from rtensor._engine.ops.build import convert
from rtensor._engine.variables import sets
from rtensor._engine.variables.initializers import zeros_initializer
from rtensor._engine.variables.scopes import get_variable, get_variable_scope, variable_scope
from rtensor._engine.variables.variable import Variable
from rtensor.train.slots import bare_name, create_slot, filled_like


def assign_moving_average(
    variable: Variable, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Tensor:
    """An op that does `variable -= (1 - decay) * (variable - value)`.

    With `zero_debias`, that average is kept in a new variable, from zero, and `variable` gets it without the bias.
    """
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        weight = casts.cast(convert(1.0 - decay, name="decay"), variable.dtype)
        if not zero_debias:
            return state.assign_sub(variable, (variable - value) * weight, name=scope)
        with variable_scope(bare_name(variable)), colocate_with(variable):
            biased = _new_zeros("biased", variable.shape, variable.dtype)
            count = _new_zeros("local_step", [], variable.dtype)
        average, updates = state.assign_sub(biased, (biased - value) * weight), count.assign_add(1)
        return state.assign(variable, average / (1 - arithmetic.pow(1.0 - weight, updates)), name=scope)


def weighted_moving_average(
    value: Any, decay: Any, weight: Any, truediv: bool = True, collections: Any = None, name: str | None = None
) -> Tensor:
    """The moving average of `value * weight` over that of `weight`. Each run of it updates both."""
    with variable_scope(name, "WeightedMovingAvg", [value, weight, decay]):
        averages = []
        for label, x in (("value_x_weight", value * weight), ("weight", weight)):
            total = get_variable(label, x.shape, x.dtype, zeros_initializer(), trainable=False, collections=collections)
            averages.append(assign_moving_average(total, x, decay, zero_debias=False))
        return (arithmetic.truediv if truediv else arithmetic.div)(averages[0], averages[1])


def _new_zeros(name: str, shape: Any, dtype: dtypes.DType) -> Any:
    """A variable under this name, or with a suffix if the name is taken and the scope does not reuse."""
    scope = get_variable_scope()
    taken = set() if scope.reuse else set(map(bare_name, scope.global_variables()))
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
    name = next(each for each in candidates if f"{scope.name}/{each}" not in taken)
    with scope._unpartitioned():
        return get_variable(name, shape, dtype, zeros_initializer(), trainable=False)


class ExponentialMovingAverage:
    """Keeps a shadow variable for each variable or tensor that `apply` is given.

    With `num_updates`, the decay is at most `(1 + num_updates) / (10 + num_updates)`. The average of a variable starts
    at its initial value, and that of a tensor at zero, for which `zero_debias` corrects.
    """

    def __init__(
        self, decay: Any, num_updates: Any = None, zero_debias: bool = False, name: str = "ExponentialMovingAverage"
    ) -> None:
        self._decay, self._num_updates, self._zero_debias, self._name = decay, num_updates, zero_debias, name
        self._averages: dict[Any, Variable] = {}

    @property
    def name(self) -> str:
        return self._name

    def apply(self, var_list: Iterable[Any] | None = None) -> Any:
        """An op that moves the average of each of these, or of each trainable variable, towards its value."""
        items = list(sets.trainable_variables() if var_list is None else var_list)
        for item in items:
            if not (isinstance(item, Variable | Tensor) and item.dtype.is_floating):
                raise TypeError(f"A moving average needs a variable or a tensor of floats, not {item!r}.")
            if isinstance(item, EagerTensor):
                raise TypeError("In eager mode a tensor never changes, so only variables can have a moving average.")
        fresh = dict.fromkeys(item for item in items if item not in self._averages)
        with init_scope():
            self._averages |= {item: self._new_average(item) for item in fresh}
        with name_scope(self._name) as scope:
            decay = convert(self._decay, name="decay")
            if self._num_updates is not None:
                count = casts.cast(self._num_updates, decay.dtype, "num_updates")
                decay = arithmetic.minimum(decay, (1.0 + count) / (10.0 + count))
            # As in TensorFlow, only the call that makes an average corrects its bias.
            debiased = {item for item in fresh if self._zero_debias and not isinstance(item, Variable)}
            updates = [assign_moving_average(self._averages[item], item, decay, item in debiased) for item in items]
            return dependencies.group(updates, name=scope)

    def _new_average(self, item: Variable | Tensor) -> Variable:
        if not isinstance(item, Variable):
            with colocate_with(item) if item.op.type == "VariableV2" else nullcontext():
                return create_slot(item, self._name, lambda: filled_like(item, 0))
        current_graph().add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, item)
        return create_slot(item, self._name, item.initialized_value())

    def average(self, var: Any) -> Variable | None:
        """The variable that holds the average of `var`, if `apply` has made one."""
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        """The name that the average of `var` has, or would have."""
        if var in self._averages:
            return bare_name(self._averages[var])
        return current_graph().unique_name(f"{bare_name(var)}/{self._name}", mark_as_used=False)

    def variables_to_restore(self, moving_avg_variables: Iterable[Variable] | None = None) -> dict[str, Variable]:
        """A `var_list` for a `Saver` that loads averages into their variables, and all other variables as usual."""
        if moving_avg_variables is None:
            moving_avg_variables = sets.trainable_variables() + sets.moving_average_variables()
        averaged = {self.average_name(var): var for var in moving_avg_variables}
        replaced = set(averaged.values())
        return {bare_name(var): var for var in sets.global_variables() if var not in replaced} | averaged
