"""The ops that hold and change a variable's value. A kernel returns the new value, and the session stores it."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims, are_compatible, combine
from rtensor._engine.core.dtypes import INTEGER, NUMERIC
from rtensor._engine.core.errors import OutOfRangeError, Refusal
from rtensor._engine.core.opdef import Input, OpDef, OtherName, Unset, ref, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.elementwise import Formula
from rtensor._engine.ops.gradient_rules import drop_gradient
from rtensor._engine.ops.shape_rules import equal_shapes, first_shape, scalar_shape, with_rank

register(OpDef(
    "VariableV2", (), lambda shape: shape, outputs=("dtype",),
    attrs={
        "shape": attr.shape, "dtype": attr.type.node_only, "container": attr.string("").node_only,
        "shared_name": attr.string("").node_only,
    },
    output_names=("ref",),
    other_names=(
        "Variable",
        OtherName("VarHandleOp", attrs={**attr.SHARING, "dtype": attr.type, "shape": attr.shape},
                  output_names=("resource",)),
    ),
))  # fmt: skip


def _has_fixed_shape(ref: Any, **others: Any) -> bool:
    return bool(ref.shape.is_fully_defined())


def _assigned_shape(old: Static, new: Static, validate_shape: bool) -> Dims:
    if not validate_shape:
        return new.dims
    if not are_compatible(old.dims, new.dims):
        raise Refusal(f"cannot put a value of shape {new} into a variable of shape {old}")
    return combine(old.dims, new.dims)


register(OpDef(
    "Assign", (ref("ref"), "value"), _assigned_shape, lambda xp, old, new, validate_shape: new,
    attrs={"validate_shape": attr.bool(True), "use_locking": attr.bool(True).node_only}, output_names=("output_ref",),
    gradient=drop_gradient, accepts_unset=True, overwrites=True,
    other_names=(
        OtherName("AssignVariableOp", "resource:ref value", {}, (), given={"validate_shape": _has_fixed_shape}),
    ),
))  # fmt: skip


def assign(
    ref: Any, value: Any, validate_shape: bool | None = None, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """An op that sets a variable. Its output is the variable afterwards."""
    if isinstance(ref, Tensor) and "assign" in getattr(ref, "__dict__", ()):  # a slice of a variable
        return ref.assign(value, name)  # type: ignore[attr-defined, no-any-return]
    validates, locks = validate_shape is None or bool(validate_shape), use_locking is None or bool(use_locking)
    return apply("Assign", ref, value, name=name, validate_shape=validates, use_locking=locks)


def _update(op_type: str, formula: Formula) -> None:
    register(OpDef(
        op_type, (ref("ref"), "value"), equal_shapes, formula, dtypes=NUMERIC, gradient=drop_gradient, scalar=formula,
        attrs=attr.LOCKING, output_names=("output_ref",), allocates=True,
        other_names=(OtherName(f"{op_type}VariableOp", "resource:ref value", {}, ()),),
    ))  # fmt: skip


_update("AssignAdd", lambda m, old, step: old + step)
_update("AssignSub", lambda m, old, step: old - step)


def assign_add(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    """An op that adds to a variable. Its output is the variable afterwards."""
    return apply("AssignAdd", ref, value, name=name, use_locking=bool(use_locking))


def assign_sub(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Tensor:
    """An op that subtracts from a variable. Its output is the variable afterwards."""
    return apply("AssignSub", ref, value, name=name, use_locking=bool(use_locking))


def _count_up(xp: Any, count: Array, limit: int) -> Any:
    if count >= limit:
        raise Refusal(f"has reached its limit of {limit}", kind=OutOfRangeError)
    return count + 1


register(OpDef(
    "CountUpTo", (ref("ref"),), lambda count, limit: with_rank(count, 0, "ref"), _count_up, dtypes=INTEGER,
    attrs={"limit": attr.int}, allocates=True, outputs_old_value=True, has_effects=True, is_repeatable=True,
    other_names=(OtherName("ResourceCountUpTo", "resource:ref", {"limit": attr.int, "T": attr.type}),),
))  # fmt: skip


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """An op that gives the variable's value and adds 1 to it; at `limit` it raises `OutOfRangeError` instead."""
    return apply("CountUpTo", ref, name=name, limit=as_int(limit))


register(OpDef(
    "IsVariableInitialized", (Input("ref", "dtype", is_ref=True),), scalar_shape, outputs=(dtypes.bool,),
    kernel=lambda xp, value: np.bool_(not isinstance(value, Unset)), output_names=("is_initialized",),
    accepts_unset=True, inspects_only=True, ignores_elements=True, self_checking=True,
    other_names=(OtherName("VarIsInitializedOp", "resource:ref"),),
))  # fmt: skip


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether the variable has a value in the session."""
    return apply("IsVariableInitialized", variable)


def _initialized_value_gradient(op: Operation, upstream: Tensor) -> tuple[Tensor, Tensor]:
    has_value = is_variable_initialized(op.inputs[0])
    return apply("SelectV2", has_value, upstream, 0), apply("SelectV2", has_value, 0, upstream)


# Not one of TensorFlow's ops: it spells this as a `cond` on IsVariableInitialized.
register(OpDef(
    "InitializedValue", (ref("ref"), "initial_value"), first_shape,
    kernel=lambda xp, value, initial: initial if isinstance(value, Unset) else value,
    gradient=_initialized_value_gradient, accepts_unset=True, inspects_only=True, self_checking=True, is_internal=True,
))  # fmt: skip
