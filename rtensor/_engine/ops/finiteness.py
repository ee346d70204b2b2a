"""Stopping a run at the first NaN or infinity."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import colocate_with, control_dependencies, get_default_graph, name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, dependencies
from rtensor._engine.ops.build import apply, convert, either
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.shape_rules import first_shape


def _checked(xp: Any, x: Array, message: str) -> Array:
    if not xp.isfinite(x).all():
        kinds = " and ".join(kind for kind, find in (("Inf", xp.isinf), ("NaN", xp.isnan)) if find(x).any())
        raise Refusal(f"failed: {message} : Tensor had {kinds} values")
    return x


def _checked_gradient(op: Operation, upstream: Tensor) -> Gradients:
    return (check_numerics(upstream, f"In the gradient of: {op._attrs['message']}"),)


register(OpDef(
    "CheckNumerics", ("tensor",), first_shape, _checked, dtypes=FLOAT, attrs={"message": attr.string},
    gradient=_checked_gradient, has_effects=True, is_repeatable=True, batch=batch_rules.EQUAL_RANKS,
))  # fmt: skip


def check_numerics(tensor: Any, message: str | bytes, name: str | None = None) -> Tensor:
    """`tensor`, or an `InvalidArgumentError` with `message` if it or its gradient has a NaN or an infinity."""
    if not isinstance(message, str | bytes):
        raise TypeError(f"The message must be a string, not {message!r}.")
    return apply("CheckNumerics", tensor, name=name, message=message if isinstance(message, str) else message.decode())


def verify_tensor_all_finite(
    t: Any = None, msg: Any = None, name: str | None = None, x: Any = None, message: Any = None
) -> Tensor:
    """Like `check_numerics`, but the gradient is not checked."""
    x, message = either("x", x, "t", t), either("message", message, "msg", msg)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert(x, name="x")
        with colocate_with(x):
            return dependencies.after([check_numerics(x, message)], x)


def add_check_numerics_ops() -> Operation:
    """An op that checks every float tensor that the graph has now, in order of creation."""
    checks: list[Tensor] = []
    for op in get_default_graph().get_operations():
        for x in (x for x in op.outputs if x.dtype in FLOAT):
            if op._body is not None:
                raise ValueError(op._blame("is in a branch or a loop, where add_check_numerics_ops cannot reach"))
            with control_dependencies(checks):
                checks = [check_numerics(x, x.name)]
    return dependencies.group(checks)
