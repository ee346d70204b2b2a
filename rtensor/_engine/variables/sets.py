"""Finding a graph's variables, and initialising them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, get_collection, name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import dependencies, gathering, joining, logic, state
from rtensor._engine.ops.build import apply, const, convert

if TYPE_CHECKING:
    from rtensor._engine.variables.variable import Variable


def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables that a checkpoint saves: by default, all."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def all_variables() -> list[Variable]:
    """The older spelling of `global_variables`."""
    return global_variables()


def local_variables(scope: str | None = None) -> list[Variable]:
    """The variables that are not saved, such as counters."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The variables that an optimiser changes by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Variable]:
    """The variables in the `MODEL_VARIABLES` collection."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    """The variables of which a moving average is kept."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Sequence[Variable], name: str = "init") -> Operation:
    """An op that gives each of these variables its initial value."""
    return dependencies.group([variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    """An op that initialises the global variables that exist now."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An op that initialises the local variables that exist now."""
    return variables_initializer(local_variables())


initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer


def report_uninitialized_variables(
    var_list: Sequence[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables that have no value, of `var_list` or of all."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with name_scope(name, values=variables):
        if not variables or executing_eagerly():
            return const(np.array([], object))
        is_unset = logic.logical_not(joining.stack(list(map(state.is_variable_initialized, variables))))
        return gathering.boolean_mask(convert([variable.op.name for variable in variables]), is_unset)


def assert_variables_initialized(var_list: Sequence[Variable] | None = None) -> Tensor | None:
    """A tensor whose run fails with `FailedPreconditionError` unless these variables, or all, have values."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    if not variables:
        return None
    with name_scope("assert_variables_initialized", values=variables):
        ranks = [apply("Rank", apply("Snapshot", variable)) for variable in variables]
        return ranks[0] if len(ranks) == 1 else joining.stack(ranks)
