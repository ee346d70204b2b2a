"""`training.slot_creator`. A slot of a variable always lies on that variable's device."""

from __future__ import annotations

from typing import Any

from rtensor._engine.ops.casts import cast
from rtensor._engine.variables.variable import Variable
from rtensor.train import slots


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Variable:
    return slots.create_slot(primary, name, val)


def create_slot_with_initializer(
    primary: Any, initializer: Any, shape: Any, dtype: Any, name: str, colocate_with_primary: bool = True
) -> Variable:
    options = {"shape": shape, "dtype": dtype} if callable(initializer) else {}
    return slots.create_slot(primary, name, initializer, **options)


def create_zeros_slot(primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True) -> Variable:
    dtype = dtype or primary.dtype.base_dtype
    return slots.create_slot(primary, name, lambda: cast(slots.filled_like(primary, 0), dtype))
