"""Products and quotients that are zero wherever one operand is, sums of many terms, and polynomials."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dtypes import INEXACT, NUMERIC, as_dtype, float32, float64
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, elementary, logic
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import binary, elementwise


def _is_nonzero(x: Tensor) -> Tensor:
    return casts.cast(logic.not_equal(x, 0), x.dtype)


xlogy = binary(
    "Xlogy", "`x * log(y)`, or 0 where `x` is 0.", INEXACT,
    lambda m, x, y: m.where(x == 0, 0, x * m.log(y)),
    lambda up, x, y, z: (up * apply("Xlogy", _is_nonzero(x), y), up * apply("Xdivy", x, y)),
)  # fmt: skip
xdivy = binary(
    "Xdivy", "`x / y`, or 0 where `x` is 0.", INEXACT,
    lambda m, x, y: m.where(x == 0, 0, x / y),
    lambda up, x, y, z: (up * apply("Xdivy", _is_nonzero(x), y), up * apply("Xdivy", -x, y * y)),
)  # fmt: skip
elementwise(
    "MulNoNan", ("x", "y"), INEXACT,
    lambda m, x, y: m.where(y == 0, 0, x * y), lambda up, x, y, z: (multiply_no_nan(up, y), multiply_no_nan(x, up)),
)  # fmt: skip
elementwise(
    "NextAfter", ("x1", "x2"), frozenset({float32, float64}), None,
    lambda up, x1, x2, y: (up, constants.zeros_like(up)), kernel=lambda xp, x1, x2: xp.nextafter(x1, x2),
    output_name="output",
)  # fmt: skip


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    """The float that follows `x1` in the direction of `x2`."""
    return apply("NextAfter", x1, x2, name=name)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x * y`, or 0 where `y` is 0, even if `x` is NaN or infinite."""
    return apply("MulNoNan", x, y, name=name or "multiply_no_nan")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """`1 / x`, or 0 where `x` is 0."""
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        x = convert(x, name="x")
        return apply("DivNoNan", convert(1, x.dtype.base_dtype, "one"), x, name=scope)


def polyval(coeffs: Sequence[Any], x: Any, name: str | None = None) -> Tensor:
    """The polynomial with these coefficients, highest power first, at `x`."""
    with name_scope(name, "polyval", [*coeffs, x]) as scope:
        x = convert(x, name="x")
        if not len(coeffs):
            return constants.zeros_like(x, name=scope)
        result, *others = [convert(item, name=f"coeff_{index}") for index, item in enumerate(coeffs)]
        for coefficient in others:
            result = coefficient + result * x
        return result


def accumulate_n(inputs: Sequence[Any], shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Tensor:
    """`add_n`, checked against a shape and a dtype."""
    result = arithmetic.add_n(inputs, name)
    if tensor_dtype is not None and as_dtype(tensor_dtype).base_dtype is not result.dtype.base_dtype:
        raise TypeError(f"tensor_dtype is {as_dtype(tensor_dtype).name}, but the inputs are {result.dtype.name}.")
    result.set_shape(shape)
    return result


def _approximate_equal(x: Tensor, y: Tensor, tolerance: float) -> Tensor:
    x.shape.assert_is_compatible_with(y.shape)
    return elementary.abs(x - y) < tolerance


register(OpDef(
    "ApproximateEqual", ("x", "y"), outputs=(dtypes.bool,), dtypes=NUMERIC, attrs={"tolerance": attr.float(1e-5)},
    output_names=("z",), decompose=_approximate_equal,
))  # fmt: skip
