"""Comparisons, Boolean algebra, and choosing by a condition."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims, are_compatible, combine
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import ANY, BOOL, FLOAT, NUMERIC, REAL
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, constants
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Gradients, binary, elementwise, unary
from rtensor._engine.ops.shape_rules import merged

_STRICT = {"incompatible_shape_error": attr.bool(True).fixed}
elementwise("Equal", ("x", "y"), ANY, lambda m, x, y: m.equal(x, y), output=dtypes.bool, attrs=_STRICT)
elementwise("NotEqual", ("x", "y"), ANY, lambda m, x, y: m.not_equal(x, y), output=dtypes.bool, attrs=_STRICT)


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x == y`, element by element."""
    return apply("Equal", x, y, name=name, incompatible_shape_error=True)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x != y`, element by element."""
    return apply("NotEqual", x, y, name=name, incompatible_shape_error=True)


less = binary("Less", "`x < y`.", REAL, lambda m, x, y: x < y, output=dtypes.bool)
less_equal = binary("LessEqual", "`x <= y`.", REAL, lambda m, x, y: x <= y, output=dtypes.bool)
greater = binary("Greater", "`x > y`.", REAL, lambda m, x, y: x > y, output=dtypes.bool)
greater_equal = binary("GreaterEqual", "`x >= y`.", REAL, lambda m, x, y: x >= y, output=dtypes.bool)

is_nan = unary("IsNan", "Where `x` is NaN.", FLOAT, lambda m, x: m.isnan(x), output=dtypes.bool)
is_inf = unary("IsInf", "Where `x` is infinite.", FLOAT, lambda m, x: m.isinf(x), output=dtypes.bool)
is_finite = unary(
    "IsFinite", "Where `x` is not NaN or infinite.", FLOAT, lambda m, x: m.isfinite(x), output=dtypes.bool
)

_TRUTHS = (Input("x", dtypes.bool), Input("y", dtypes.bool))
elementwise("LogicalAnd", _TRUTHS, BOOL, lambda m, x, y: x & y, output=dtypes.bool)
elementwise("LogicalOr", _TRUTHS, BOOL, lambda m, x, y: x | y, output=dtypes.bool)
elementwise("LogicalNot", _TRUTHS[:1], BOOL, lambda m, x: m.logical_not(x), output=dtypes.bool)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Where both are true."""
    return apply("LogicalAnd", x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Where either is true."""
    return apply("LogicalOr", x, y, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    """Where `x` is false."""
    return apply("LogicalNot", x, name=name)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """Where exactly one is true."""
    return logical_and(logical_or(x, y), logical_not(logical_and(x, y)), name)


register(OpDef(
    "Where", ("input",), outputs=(dtypes.int64,), dtypes=NUMERIC | BOOL,
    shape=lambda condition: (None, condition.rank),
    kernel=lambda xp, condition: xp.argwhere(condition).astype(xp.int64, copy=False), output_names=("index",),
    self_checking=True, keywords={"input": "condition"},
))  # fmt: skip

_CHOICE = (Input("condition", dtypes.bool), "t", "e")


def _select_shape(condition: Static, yes: Static, no: Static) -> Dims:
    dims = merged(yes.dims, no.dims)
    if not condition.dims:
        return dims
    picks_rows = len(condition.dims) == 1 and dims != ()
    if picks_rows and dims is None:
        return None
    wanted = condition.dims + (dims[1:] if dims and picks_rows else ())
    if not are_compatible(wanted, dims):
        raise Refusal(
            f"needs a condition with the shape of the values, {yes}, or one entry per row, but got {condition}",
            "tf.where_v2 broadcasts.",
        )
    return combine(wanted, dims)


def _select(xp: Any, condition: Array, yes: Array, no: Array) -> Any:
    return xp.where(condition.reshape(condition.shape + (1,) * (yes.ndim - condition.ndim)), yes, no)


def _select_gradient(op: Operation, upstream: Tensor) -> Gradients:
    condition, zeros = op.inputs[0], constants.zeros_like(upstream)
    return None, where(condition, upstream, zeros), where(condition, zeros, upstream)


register(OpDef(
    "Select", _CHOICE, _select_shape, _select, gradient=_select_gradient, allocates=True,
    batch=batch_rules.ALL_INPUTS, keywords={"t": "x", "e": "y"},
))  # fmt: skip
elementwise(
    "SelectV2", _CHOICE, ANY,
    lambda m, condition, yes, no: m.where(condition, yes, no),
    lambda up, condition, yes, no, result: (None, where_v2(condition, up, 0), where_v2(condition, 0, up)),
    output_name="output",
)  # fmt: skip


def _where(op_type: str, condition: Any, x: Any, y: Any, name: str | None) -> Tensor:
    if (x is None) != (y is None):
        raise ValueError("tf.where takes both of x and y, or neither.")
    if x is not None:
        return apply(op_type, condition, x, y, name=name)
    with name_scope(name, "Where", [condition]) as scope:
        return apply("Where", convert(condition, name="condition"), name=scope)


@dispatching
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; a vector picks rows. Alone, the indices of true entries."""
    return _where("Select", condition, x, y, name)


def where_v2(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """Like `where`, but the three arguments broadcast."""
    return _where("SelectV2", condition, x, y, name)
