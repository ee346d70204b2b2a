"""Functions of one number: roots, exponentials, trigonometry and rounding."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dispatch import dispatching
from rtensor._engine.core.dtypes import FLOAT, INEXACT, NUMERIC, REAL
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementwise import Gradients, Unary, also_sparse, elementwise, unary


def _sign_slope(upstream: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """That of a complex number turns with its angle. `x` and `y` arrive conjugated."""
    if not x.dtype.is_complex:
        return constants.zeros_like(x)
    return apply("DivNoNan", upstream - apply("Conj", upstream * y * y), 2 * x * apply("Conj", y))


# In each row: the op, its summary, its dtypes, y from x, and x's gradient from y's.
# fmt: off
square = also_sparse(unary("Square", "`x * x`.", NUMERIC, lambda m, x: x * x, lambda up, x, y: up * (x * 2)))
sqrt = also_sparse(unary("Sqrt", "The square root.", INEXACT, lambda m, x: m.sqrt(x), lambda up, x, y: up * 0.5 / y))
rsqrt = unary("Rsqrt", "`1 / sqrt(x)`.", INEXACT, lambda m, x: 1 / m.sqrt(x), lambda up, x, y: up * -0.5 * (y * y * y))
reciprocal = unary(
    "Reciprocal", "`1 / x`.", INEXACT, lambda m, x: 1 / x, lambda up, x, y: -up * (y * y), other_names=("Inv",)
)

exp = unary("Exp", "The exponential.", INEXACT, lambda m, x: m.exp(x), lambda up, x, y: up * y)
expm1 = unary("Expm1", "`exp(x) - 1`, precise near 0.", INEXACT, lambda m, x: m.expm1(x), lambda up, x, y: up * exp(x))
log = unary("Log", "The natural logarithm.", INEXACT, lambda m, x: m.log(x), lambda up, x, y: up / x)
log1p = unary("Log1p", "`log(1 + x)`, precise near 0.", INEXACT, lambda m, x: m.log1p(x), lambda up, x, y: up / (1 + x))
sigmoid = unary("Sigmoid", "The logistic function.", INEXACT,
                lambda m, x: 1 / (1 + m.exp(-x)), lambda up, x, y: up * y * (1 - y))

sin = unary("Sin", "The sine.", INEXACT, lambda m, x: m.sin(x), lambda up, x, y: up * cos(x))
cos: Unary = unary("Cos", "The cosine.", INEXACT, lambda m, x: m.cos(x), lambda up, x, y: -up * sin(x))
tan = unary("Tan", "The tangent.", INEXACT, lambda m, x: m.tan(x), lambda up, x, y: up * (1 + y * y))
asin = unary("Asin", "The inverse sine.", INEXACT, lambda m, x: m.arcsin(x), lambda up, x, y: up * rsqrt(1 - x * x))
acos = unary("Acos", "The inverse cosine.", INEXACT, lambda m, x: m.arccos(x), lambda up, x, y: -up * rsqrt(1 - x * x))
atan = unary("Atan", "The inverse tangent.", INEXACT, lambda m, x: m.arctan(x), lambda up, x, y: up / (1 + x * x))

sinh = unary("Sinh", "The hyperbolic sine.", INEXACT, lambda m, x: m.sinh(x), lambda up, x, y: up * cosh(x))
cosh: Unary = unary("Cosh", "The hyperbolic cosine.", INEXACT, lambda m, x: m.cosh(x), lambda up, x, y: up * sinh(x))
tanh = also_sparse(unary("Tanh", "The hyperbolic tangent.", INEXACT, lambda m, x: m.tanh(x),
                         lambda up, x, y: up * (1 - y * y)))
asinh = unary("Asinh", "The inverse of sinh.", INEXACT, lambda m, x: m.arcsinh(x), lambda up, x, y: up / cosh(y))
acosh = unary("Acosh", "The inverse of cosh.", INEXACT, lambda m, x: m.arccosh(x), lambda up, x, y: up / sinh(y))
atanh = unary("Atanh", "The inverse of tanh.", INEXACT, lambda m, x: m.arctanh(x), lambda up, x, y: up / (1 - x * x))

floor = unary("Floor", "`x`, rounded down.", FLOAT, lambda m, x: m.floor(x), constant_in=("x",))
ceil = unary("Ceil", "`x`, rounded up.", FLOAT, lambda m, x: m.ceil(x), constant_in=("x",))
rint = unary("Rint", "The nearest whole number; halves go to the even one.", FLOAT, lambda m, x: m.rint(x),
             constant_in=("x",))
sign = also_sparse(unary("Sign", "-1, 0 or 1; for a complex number, `x / abs(x)`.", NUMERIC,
                         lambda m, x: m.sign(x), _sign_slope))
# fmt: on

elementwise("Round", ("x",), FLOAT, lambda m, x: m.rint(x), constant_in=("x",))


@dispatching
def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number; halves go to the even one."""
    tensor = convert(x, name="x")
    return tensor if tensor.dtype.is_integer else apply("Round", tensor, name=name)


elementwise("Abs", ("x",), REAL, lambda m, x: m.abs(x), lambda up, x, y: up * sign(x))


@dispatching
@also_sparse
def abs(x: Any, name: str | None = None) -> Tensor:
    """The absolute value. That of a complex number is real."""
    with name_scope(name, "Abs", [x]) as scope:
        x = convert(x, name="x")
        if x.dtype.is_complex:
            return apply("ComplexAbs", x, name=scope, Tout=x.dtype.real_dtype)
        return apply("Abs", x, name=scope)


def _atan2_slopes(upstream: Tensor, y: Tensor, x: Tensor, angle: Tensor) -> Gradients:
    scaled = upstream / (x * x + y * y)
    return x * scaled, -y * scaled


elementwise("Atan2", ("y", "x"), FLOAT, lambda m, y, x: m.arctan2(y, x), _atan2_slopes)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), between -pi and pi."""
    return apply("Atan2", y, x, name=name)
