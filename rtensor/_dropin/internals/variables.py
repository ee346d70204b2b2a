"""The classes of the two kinds of variable, which are one class in the engine, and a bare variable scope."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.variables.eager import EagerVariable
from rtensor._engine.variables.scopes import variable_scope
from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization


def is_resource_variable(var: Any) -> bool:
    """Whether reads of this are copies, which later writes leave alone."""
    if isinstance(var, Variable):
        return isinstance(var, EagerVariable) or var._is_resource
    return hasattr(var, "_should_act_as_resource_variable")


class _KindOfVariable(type(Variable)):  # type: ignore[misc]
    """The class whose instances are all the variables of one kind. A subclass of that is an ordinary class."""

    def __instancecheck__(cls, instance: Any) -> bool:
        if cls not in (ResourceVariable, RefVariable):
            return bool(super().__instancecheck__(instance))
        return isinstance(instance, Variable) and is_resource_variable(instance) == (cls is ResourceVariable)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not ResourceVariable:
            return super().__call__(*args, **kwargs)
        variable = Variable.__new__(Variable)  # an eager one, in eager mode
        ResourceVariable.__init__(variable, *args, **kwargs)  # type: ignore[arg-type]
        return variable


class ResourceVariable(Variable, metaclass=_KindOfVariable):
    """`tf.Variable` with `use_resource=True`."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        dtype: Any = None,
        variable_def: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        distribute_strategy: Any = None,
        synchronization: VariableSynchronization | None = None,
        aggregation: VariableAggregation | None = None,
        shape: Any = None,
    ) -> None:
        Variable.__init__(
            self, initial_value, trainable, collections, validate_shape, caching_device, name, variable_def, dtype,
            None, import_scope, constraint, True, synchronization or VariableSynchronization.AUTO,
            aggregation or VariableAggregation.NONE, shape,
        )  # fmt: skip


class RefVariable(Variable, metaclass=_KindOfVariable):
    """`tf.Variable` with `use_resource=False`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["use_resource"] = False
        super().__init__(*args, **kwargs)


def pure_variable_scope(
    name_or_scope: Any,
    reuse: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    old_name_scope: str | None = None,
    dtype: Any = float32,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    """A variable scope that opens no name scope."""
    reject_unsupported("_pure_variable_scope", old_name_scope=old_name_scope)
    return variable_scope(
        name_or_scope, None, None, initializer, regularizer, caching_device, partitioner, custom_getter, reuse, dtype,
        use_resource, constraint, auxiliary_name_scope=False,
    )  # fmt: skip
