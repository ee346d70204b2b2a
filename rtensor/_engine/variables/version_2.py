"""TensorFlow 2's `Variable`, which is always a resource variable."""

from __future__ import annotations

import inspect
from typing import Any

from rtensor._engine.variables.variable import Variable, VariableAggregation, VariableSynchronization


class _AnyVariable(type(Variable)):  # type: ignore[misc]
    """All variables are instances of `VariableV2`. A subclass of that is an ordinary class."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Variable) if cls is VariableV2 else bool(super().__instancecheck__(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, Variable) if cls is VariableV2 else bool(super().__subclasscheck__(subclass))

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if cls is not VariableV2:
            return super().__call__(*arguments, **keywords)
        given = inspect.signature(cls.__init__).bind(None, *arguments, **keywords).arguments  # type: ignore[misc]
        return Variable(**{name: value for name, value in given.items() if name != "self"}, use_resource=True)


class VariableV2(Variable, metaclass=_AnyVariable):
    """`tf.Variable` with `use_resource=True`, and TensorFlow 2's order of arguments."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        import_scope: str | None = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        super().__init__(
            initial_value, trainable, None, validate_shape, caching_device, name, variable_def, dtype, None,
            import_scope, constraint, True, synchronization, aggregation, shape,
        )  # fmt: skip
