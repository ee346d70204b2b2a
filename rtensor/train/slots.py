"""Slots: variables that are kept beside another variable or a tensor, and named after it."""

from __future__ import annotations

from typing import Any

from rtensor.core.scopes import colocate_with, name_scope
from rtensor.core.tensor import Tensor
from rtensor.ops import constants, shapes
from rtensor.ops._build import convert
from rtensor.ops.variables import Variable


def create_slot(primary: Tensor | Variable, name: str, value: Any) -> Variable:
    """The variable `<primary>/<name>`, which starts at `value`, or at the result of calling that."""
    with name_scope(None), colocate_with(primary):
        is_known = primary.shape.is_fully_defined()
        return Variable(value, trainable=False, name=f"{primary.op.name}/{name}", validate_shape=is_known)


def filled_like(primary: Tensor | Variable, item: float) -> Tensor:
    """`item` in the shape and dtype of `primary`. It can be computed before `primary` is initialised."""
    dtype = primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        shape: Any = primary.shape.as_list()
    else:
        shape = shapes.shape(primary.initialized_value() if isinstance(primary, Variable) else primary)
    return constants.fill(shape, convert(item, dtype)) if item else constants.zeros(shape, dtype)
