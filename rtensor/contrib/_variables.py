"""Making a model's variables, finding them by name, and restoring some of them."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rtensor._engine.core import dtypes, scopes
from rtensor._engine.core.scopes import GraphKeys, add_to_collection, get_collection
from rtensor._engine.variables.partitioned import PartitionedVariable
from rtensor._engine.variables.scopes import VariableScope, get_variable
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization
from rtensor.contrib._arg_scope import add_arg_scope
from rtensor.train.checkpoints import load_checkpoint
from rtensor.train.saver import Saver


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`tf.get_variable` on a `device`. A `custom_getter` is called in its place."""
    request = dict(locals())
    del request["name"], request["device"], request["custom_getter"]
    with scopes.device(device or ""):
        return (custom_getter or get_variable)(name, **request)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """A `variable` that is one of the `tf.model_variables` too."""
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(**locals())


def local_variable(
    initial_value: Any, validate_shape: bool = True, name: str | None = None, use_resource: bool | None = None
) -> Variable:
    """A new variable that is neither trained nor saved."""
    keys = [GraphKeys.LOCAL_VARIABLES]
    return Variable(initial_value, False, keys, validate_shape, name=name, use_resource=use_resource)


def add_model_variable(var: Variable) -> None:
    """Make it one of the `tf.model_variables`."""
    add_once(GraphKeys.MODEL_VARIABLES, var)


def add_once(collection: Any, var: Variable | PartitionedVariable) -> None:
    for part in var if isinstance(var, PartitionedVariable) else [var]:
        if all(part is not member for member in get_collection(collection)):
            add_to_collection(collection, part)


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: Any = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with `scope` and end with `suffix`. Both are regular expressions."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among the model's."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among the local ones."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """`get_variables` among the trainable ones."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    """The variables whose names end with `suffix`."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    """The variables of this name, in whichever scope."""
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_unique_variable(var_op_name: str) -> Any:
    """The variable of this full name."""
    for candidate in get_variables(f"{re.escape(var_op_name)}:"):
        return candidate
    raise ValueError(f"There is no variable named {var_op_name}.")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    """The variables in the scopes that `include` lists, or all, but for those in the scopes that `exclude` lists."""
    if not all(isinstance(given, list | tuple | None) for given in (include, exclude)):
        raise TypeError(f"include and exclude must be lists of scopes, not {include!r} and {exclude!r}.")
    excluded = {each for scope in exclude or () for each in get_variables(scope)}
    included = (each for scope in ([None] if include is None else include) for each in get_variables(scope))
    return [each for each in included if each not in excluded]


def filter_variables(
    var_list: Iterable[Variable], include_patterns: Any = None, exclude_patterns: Any = None, reg_search: bool = True
) -> list[Variable]:
    """Those whose names fit one of `include_patterns`, if there are any, and none of `exclude_patterns`."""

    def fits(item: Variable, patterns: Iterable[str]) -> bool:
        return any((re.search if reg_search else re.match)(pattern, item.name) for pattern in patterns)

    wanted = [""] if include_patterns is None else include_patterns
    return [item for item in var_list if fits(item, wanted) and not fits(item, exclude_patterns or ())]


def assign_from_checkpoint_fn(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None] | None:
    """A function of a session that restores `var_list`, or `None` if the checkpoint has nothing for it."""
    if not var_list:
        raise ValueError("var_list cannot be empty.")
    if ignore_missing_vars:
        named = var_list if isinstance(var_list, Mapping) else {item.op.name: item for item in var_list}
        reader = load_checkpoint(model_path)
        var_list = {name: item for name, item in named.items() if reader.has_tensor(name)}
        if missing := sorted(named.keys() - var_list.keys()):
            warnings.warn(f"The checkpoint {model_path} lacks the variables {missing}.", stacklevel=2)
    if not var_list:
        return None
    saver = Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)
