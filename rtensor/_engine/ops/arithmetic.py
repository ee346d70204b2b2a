"""Sums, differences, products, quotients and powers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.conversion import convert_custom, declared_dtype, is_tensor_like
from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import INEXACT, INTEGER, NUMERIC, REAL
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, OtherName, many, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, elementary, logic
from rtensor._engine.ops.build import apply, convert, is_tensor_list, operand
from rtensor._engine.ops.elementwise import Formula, Gradients, also_sparse, binary, elementwise, unary
from rtensor._engine.ops.indexed_slices import IndexedSlices
from rtensor._engine.ops.shape_rules import equal_shapes


def operands(x: Any, y: Any, names: tuple[str, str] = ("x", "y")) -> tuple[Tensor, Tensor]:
    """Both as tensors. A literal takes the dtype of the other side, but a list of tensors keeps its own."""
    x = operand(x, None if is_tensor_list(x) else declared_dtype(y), names[0])
    return x, operand(y, None if is_tensor_list(y) else x.dtype.base_dtype, names[1])


def _add_arrays(xp: Any, x: Array, y: Array) -> Any:
    total = x + y
    return xp.array(total, object) if isinstance(total, bytes) else total


add = binary(
    "Add", "`x + y`. Strings are joined.", NUMERIC | {dtypes.string},
    lambda m, x, y: x + y, lambda up, x, y, z: (up, up), kernel=_add_arrays,
)  # fmt: skip
elementwise("AddV2", ("x", "y"), NUMERIC, lambda m, x, y: x + y, lambda up, x, y, z: (up, up))
subtract = binary("Sub", "`x - y`.", NUMERIC, lambda m, x, y: x - y, lambda up, x, y, z: (up, -up))
multiply = binary("Mul", "`x * y`.", NUMERIC, lambda m, x, y: x * y, lambda up, x, y, z: (up * y, up * x))
negative = also_sparse(unary("Neg", "`-x`.", NUMERIC, lambda m, x: -x, lambda up, x, y: -up))
realdiv = binary(
    "RealDiv", "`x / y` for floating-point numbers.", INEXACT,
    lambda m, x, y: x / y, lambda up, x, y, z: (up / y, -up * (z / y)),
)  # fmt: skip


def _squared_difference_slopes(upstream: Tensor, x: Tensor, y: Tensor, result: Tensor) -> Gradients:
    if x.dtype.is_complex:  # the result is real, and its slope needs the values unconjugated
        slope = (upstream + apply("Conj", upstream)) * apply("Conj", x - y)
    else:
        slope = 2 * upstream * (x - y)
    return slope, -slope


def _squared_difference(xp: Any, x: Any, y: Any) -> Any:
    difference = x - y
    return xp.conj(difference) * difference if difference.dtype.kind == "c" else xp.square(difference)


squared_difference = binary(
    "SquaredDifference", "`abs(x - y) ** 2`.", NUMERIC, lambda m, x, y: m.square(x - y), _squared_difference_slopes,
    kernel=_squared_difference,
)  # fmt: skip


def _to_first_if(chosen: Tensor, upstream: Tensor) -> Gradients:
    return logic.where_v2(chosen, upstream, 0), logic.where_v2(chosen, 0, upstream)


maximum = binary(
    "Maximum", "The larger of `x` and `y`.", REAL,
    lambda m, x, y: m.maximum(x, y), lambda up, x, y, z: _to_first_if(x >= y, up),
)  # fmt: skip
minimum = binary(
    "Minimum", "The smaller of `x` and `y`.", REAL,
    lambda m, x, y: m.minimum(x, y), lambda up, x, y, z: _to_first_if(x <= y, up),
)  # fmt: skip


def _power(xp: Any, x: Array, y: Array) -> Any:
    if y.dtype.kind == "i" and x.size and (y < 0).any():
        raise Refusal("cannot raise integers to negative integer powers", "Cast to a float type first.")
    return xp.power(x, y)


def _power_slopes(upstream: Tensor, x: Tensor, y: Tensor, result: Tensor) -> Gradients:
    has_log = logic.not_equal(x, 0) if x.dtype.is_complex else x > 0
    exponent = logic.where_v2(logic.equal(y, 0), y, y - 1)  # x ** 0 is flat, at x = 0 too
    return upstream * y * x**exponent, upstream * result * elementary.log(logic.where_v2(has_log, x, 1))


pow = binary(
    "Pow", "`x ** y`.", NUMERIC, lambda m, x, y: m.power(x, y), _power_slopes, kernel=_power, fails_for=INTEGER
)


def _dividing(on_floats: Formula, on_integers: Formula) -> dict[str, Any]:
    """The fields of an op that divides. Only floats have an answer for a divisor of zero."""

    def kernel(xp: Any, x: Array, y: Array) -> Any:
        if x.dtype.kind == "f":
            return on_floats(xp, x, y)
        if x.size and not y.all():
            raise Refusal("met an integer division by zero")
        return on_integers(xp, x, y)

    def formula(m: Any, x: Any, y: Any) -> Any:
        return (on_floats if x.dtype.is_floating else on_integers)(m, x, y)

    return {"formula": formula, "kernel": kernel, "fails_for": INTEGER}


floor_div = binary(
    "FloorDiv",
    "`x / y`, rounded down.",
    REAL,
    constant_in=("x", "y"),
    **_dividing(lambda m, x, y: m.floor(x / y), lambda m, x, y: m.floor_divide(x, y)),
)
truncatediv = binary(
    "TruncateDiv", "`x / y`, rounded towards zero.", REAL, constant_in=("x", "y"),
    **_dividing(lambda m, x, y: m.trunc(x / y), lambda m, x, y: m.floor_divide(x - m.fmod(x, y), y)),
)  # fmt: skip
register(OpDef(
    "Div", ("x", "y"), dtypes=NUMERIC, output_names=("z",),
    decompose=lambda x, y: truncatediv(x, y) if x.dtype.is_integer else realdiv(x, y),
))  # fmt: skip
mod = floormod = binary(
    "FloorMod", "The remainder of `x / y`, with the sign of `y`.", REAL,
    slopes=lambda up, x, y, z: (up, -up * floor_div(x, y)),
    **_dividing(lambda m, x, y: m.mod(x, y), lambda m, x, y: m.mod(x, y)),
)  # fmt: skip
truncatemod = binary(
    "TruncateMod", "The remainder of `x / y`, with the sign of `x`.", REAL,
    slopes=lambda up, x, y, z: (up, -up * truncatediv(x, y)),
    **_dividing(lambda m, x, y: m.fmod(x, y), lambda m, x, y: m.fmod(x, y)),
    other_names=("Mod",),
)  # fmt: skip
elementwise(
    "DivNoNan", ("x", "y"), INEXACT,
    lambda m, x, y: m.where(y == 0, 0, x / y), lambda up, x, y, z: (div_no_nan(up, y), -up * div_no_nan(z, y)),
)  # fmt: skip


def div_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y`, or 0 where `y` is 0."""
    return apply("DivNoNan", x, y, name=name or "div_no_nan")


def as_floats(integers: Tensor) -> Tensor:
    """As true division takes them."""
    return casts.cast(integers, dtypes.float32 if integers.dtype.size <= 2 else dtypes.float64)


@dispatching
def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y`. Integers are divided as float32 up to 16 bits, and as float64 above."""
    with name_scope(name, "truediv", [x, y]) as scope:
        x, y = operands(x, y)
        if x.dtype.is_integer and x.dtype.base_dtype is y.dtype.base_dtype:
            x, y = as_floats(x), as_floats(y)
        return realdiv(x, y, scope)


@dispatching
def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y` as Python does it: so, without a tensor or a name, a plain number."""
    is_plain = name is None and not is_tensor_like(x) and not is_tensor_like(y)
    return x / y if is_plain and all(hasattr(side, "__truediv__") for side in (x, y)) else truediv(x, y, name)


@dispatching
def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y` as Python 2 did it: integers are rounded down."""
    with name_scope(name, "div", [x, y]) as scope:
        x, y = operands(x, y)
        return (floor_div if x.dtype.is_integer else realdiv)(x, y, scope)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x // y`."""
    return floor_div(x, y, name or "floordiv")


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """`scalar * x`, which leaves `IndexedSlices` sparse."""
    x = convert_custom(x)
    scalar = convert(scalar, x.dtype.base_dtype, "scalar")
    if scalar._dims != ():
        raise ValueError(f"Only scalar multiply works, got shape {scalar.shape}")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(multiply(scalar, x.values, name), x.indices, x.dense_shape)
    return multiply(scalar, x, name)


def _sum_of(m: Any, *terms: Any) -> Any:
    return functools.reduce(operator.add, terms)


register(OpDef(
    "AddN", (many("inputs"),), equal_shapes, _sum_of, dtypes=NUMERIC, output_names=("sum",), scalar=_sum_of,
    gradient=lambda op, upstream: (upstream,) * len(op.inputs), takes_sparse_gradient=True,
    other_names=(OtherName("AccumulateNV2", attrs={"shape": attr.shape}),),
))  # fmt: skip


def add_n(inputs: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise ValueError("inputs must be a list of at least one tensor, all with the same dtype and shape.")
    if len(inputs) > 1:
        return apply("AddN", inputs, name=name)
    return apply("Identity", inputs[0], name=name) if name else convert(inputs[0])
