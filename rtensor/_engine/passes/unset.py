"""Variables that have no value yet."""

from typing import Any

from rtensor._engine.core.errors import FailedPreconditionError
from rtensor._engine.core.opdef import OpDef, Unset
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_rules import first_shape


def uninitialized(variable: Operation) -> FailedPreconditionError:
    hint = f"Attempting to use uninitialized value {variable.name}: run tf.global_variables_initializer() first."
    return FailedPreconditionError(None, variable, variable._blame("has no value in this session", hint))


def _value_of(xp: Any, stored: Array | Unset, variable: Operation) -> Array:
    if isinstance(stored, Unset):
        raise uninitialized(variable)
    return stored


#: For a body, which may not run: the value, or the error.
VALUE_OF = OpDef("ValueOf", ("variable",), first_shape, _value_of, self_checking=True)
