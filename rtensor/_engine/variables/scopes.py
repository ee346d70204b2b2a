"""Variables that are asked for by name: `get_variable`, and templates, which share theirs between calls."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.scopes import GraphKeys, get_collection_ref, name_scope
from rtensor._engine.variables._scoping import OpenScopes
from rtensor._engine.variables._scoping import VariableScope as VariableScope
from rtensor._engine.variables._scoping import get_variable_scope as get_variable_scope
from rtensor._engine.variables._scoping import variable_scope as variable_scope
from rtensor._engine.variables.sharing import (
    EagerVariableStore,
    current_store,
    open_stores,
    per_graph_instance,
)
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """A new variable under the current variable scope or, if the scope reuses, the existing one of this name.

    Without an initialiser here or in the scope, floats start from `glorot_uniform_initializer` and the rest from 0.
    """
    return get_variable_scope().get_variable(current_store(), **locals())


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`get_variable` for one of the `local_variables`, which are never trained or saved."""
    trainable, collections = False, [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(**locals())


def no_regularizer(_: Any) -> None:
    """As a `regularizer`, it exempts a variable from that of its scope."""


class Template:
    """A function whose first call makes its variables, in a scope of its own, and whose later calls share them."""

    def __init__(
        self, name: str, func: Callable[..., Any], create_scope_now: bool, unique_name: str | None, custom_getter: Any
    ) -> None:
        if name is None:
            raise ValueError("A template's name cannot be None.")
        self.name, self.func = name, func
        self.variable_scope: VariableScope | None = None
        self._unique_name, self._custom_getter = unique_name, custom_getter
        self._has_variables = False
        self._store = open_stores.eager[-1] if open_stores.eager else EagerVariableStore()  # unused in graph mode
        if create_scope_now:
            scopes = per_graph_instance(OpenScopes)
            label = unique_name or scopes.unused(name)
            with scopes.entered(label, label, reuse=None, custom_getter=custom_getter) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        trainable = get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        count = len(trainable)
        if self.variable_scope is None:
            block = variable_scope(self._unique_name, self.name, custom_getter=self._custom_getter)
        else:
            block = variable_scope(self.variable_scope, reuse=self._has_variables)
        with block as scope, self._store.as_default():
            self.variable_scope = self.variable_scope or scope
            result = self.func(*args, **kwargs)
        if self._has_variables and trainable[count:]:
            raise ValueError(
                f"Trainable variable created when calling a template after the first time: {trainable[count:]}. "
                "Use tf.get_variable in it, not tf.Variable."
            )
        self._has_variables = True
        return result

    @property
    def variable_scope_name(self) -> str | None:
        return None if self.variable_scope is None else self.variable_scope._full_name("")

    def _collected(self, key: str) -> list[Variable]:
        if self.variable_scope is None or not self._has_variables:
            return []
        found = self.variable_scope.get_collection(key)
        if not executing_eagerly():
            return found
        members = set(found)  # eager names are not unique, so this can hold another template's variables too
        return [variable for variable in self._store.variables() if variable in members]

    @property
    def global_variables(self) -> list[Variable]:
        return self._collected(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Variable]:
        return self._collected(GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[Variable]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Variable]:
        return self._collected(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.global_variables if not variable.trainable]

    weights, trainable_weights, non_trainable_weights = variables, trainable_variables, non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """Wrap `func_`, with `kwargs` bound, so that all its calls share the variables that the first one gets."""
    func = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, func, create_scope_now_, unique_name_, custom_getter_)


def create_partitioned_variables(
    shape: Any,
    slicing: Any,
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: Any = None,
) -> list[Any]:
    """The parts of a variable, with `slicing[i]` of them along axis `i`. It is named after its own variable scope."""
    if len(shape) != len(slicing) or not len(shape):
        raise ValueError(f"The shape {shape} and the slicing {slicing} must have one length, of 1 or more.")
    with variable_scope(name, "PartitionedVariable", reuse=reuse) as scope, name_scope(None):
        return list(current_store().get(
            scope.name, shape, dtype, initializer, reuse=scope.reuse, trainable=trainable, collections=collections,
            partitioner=lambda shape, dtype: slicing, use_resource=scope.use_resource,
        ))  # fmt: skip
