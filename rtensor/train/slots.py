"""Slots: variables that are kept beside another variable or a tensor, and named after it."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from rtensor._engine.core.scopes import colocate_with
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import constants, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.scopes import get_variable, variable_scope
from rtensor._engine.variables.variable import Variable


class SlotOwner:
    """What an object-based checkpoint asks of an optimiser."""

    def get_slot_names(self) -> list[str]:
        raise NotImplementedError

    def _existing_slot(self, var: Variable, name: str) -> Variable | None:
        raise NotImplementedError

    def _checkpoint_edges(self) -> dict[str, Any]:
        """What it holds apart from slots, by name."""
        raise NotImplementedError


def bare_name(item: TensorLike) -> str:
    """The name without its `:0`."""
    return item.name.rpartition(":")[0]


def create_slot(primary: Tensor | Variable, name: str, initializer: Any, **options: Any) -> Variable:
    """The variable `<variable scope>/<primary>/<name>`. `initializer` and `options` are those of `get_variable`."""
    shape = initializer.shape if isinstance(initializer, Tensor | Variable) else primary.shape
    options["validate_shape"] = shape.is_fully_defined()
    options["use_resource"] = primary._is_resource if isinstance(primary, Variable) else None
    placement = colocate_with(primary) if isinstance(primary, Variable) else nullcontext()
    with variable_scope(None, f"{bare_name(primary)}/{name}") as scope, placement:
        scope.set_partitioner(None)
        slot: Variable = get_variable("", initializer=initializer, trainable=False, **options)
    if isinstance(primary, Variable) and (part := primary._save_slice_info) and slot.shape == primary.shape:
        # TensorFlow's cut, which within a variable scope leaves the end of the part's name in a checkpoint's key.
        suffix = bare_name(slot)[len(bare_name(primary)) + 1 :]
        slot._save_slice_info = part._replace(full_name=f"{part.full_name}/{suffix}")
    return slot


def filled_like(primary: Tensor | Variable, item: float) -> Tensor:
    """`item` in the shape and dtype of `primary`. It can be computed before `primary` is initialised."""
    dtype = primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        shape: Any = primary.shape.as_list()
    else:
        shape = shapes.shape(primary.initialized_value() if isinstance(primary, Variable) else primary)
    return constants.fill(shape, convert(item, dtype)) if item else constants.zeros(shape, dtype)
