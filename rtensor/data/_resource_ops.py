"""Registering the ops that make a resource, such as a queue or a table, and those that call its methods."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

from rtensor._engine.core.attr import Attr
from rtensor._engine.core.opdef import Input, OpDef, OtherName, register
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_rules import no_outputs, scalar_shape
from rtensor._engine.runtime.resources import HANDLE, Resource, boxed
from rtensor.data.streams import CARRIED

#: The types that had no "V2" before TensorFlow 1.2, when a handle was a string.
_ONCE_UNVERSIONED = re.compile(
    r"((Mutable)?HashTable|InitializeTable\w*|LookupTable(?!Remove)\w+|\w+Queue|Queue\w+|Reader\w+|(?!Fixed)\w+Reader)V2"
)


def _older_names(op_type: str) -> tuple[str | OtherName, ...]:
    names: list[str | OtherName] = [op_type[:-2]] if _ONCE_UNVERSIONED.fullmatch(op_type) else []
    return (*names, "InitializeTable", "InitializeTableV2") if op_type == "LookupTableImportV2" else tuple(names)


def register_resource(op_type: str, make: Callable[..., Resource], output_name: str, **attrs: Attr) -> None:
    register(OpDef(
        op_type, (), scalar_shape, lambda xp, **settings: boxed(make(**settings)), (HANDLE,),
        attrs=attrs, output_names=(output_name,), has_effects=True, other_names=_older_names(op_type),
    ))  # fmt: skip


def register_method(
    op_type: str,
    inputs: tuple[Input, ...],
    method: Callable[..., Any],
    outputs: Any = (),
    output_names: tuple[str, ...] = (),
    shape: Any = None,
    flags: Collection[str] = (),
    **attrs: Attr,
) -> None:
    """Register an op that calls `method` on its inputs, of which the first is a resource, with scalars for rank 0.

    `flags` names further fields of the record that are true.
    """
    fields: dict[str, Any] = dict.fromkeys(flags, True)

    def kernel(xp: Any, handle: Array, *arrays: Array, **settings: Any) -> Any:
        resource = handle.item()
        with resource.home.changed:
            result = method(resource, *[x[()] for x in arrays], **settings)
        return result if outputs else []

    register(OpDef(
        op_type, inputs, shape or (scalar_shape if outputs else no_outputs), kernel,
        outputs, CARRIED, attrs, output_names, has_effects=True, self_checking=True, allocates=True,
        other_names=_older_names(op_type), **fields,
    ))  # fmt: skip
