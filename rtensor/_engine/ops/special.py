"""The gamma function and its relatives, and the error function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, casts, logic, reductions, shapes
from rtensor._engine.ops.arithmetic import minimum
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.elementary import abs, exp, log, log1p, sign, sqrt
from rtensor._engine.ops.elementwise import Formula, Gradients, also_sparse, elementwise, unbroadcast
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.shape_rules import merged

#: The step of a numerical derivative, as a share of the distance over which the function changes.
_STEP = 1e-3
#: The step and the weights of a central difference of eighth order.
_WIDE_STEP = 0.02
_WEIGHTS = np.array([4 / 5, -1 / 5, 4 / 105, -1 / 280])


def _on_scipy(evaluate: Formula) -> Formula:
    """A kernel that works out `evaluate(scipy.special, *inputs)` in float64."""

    def kernel(xp: Any, *arrays: Array) -> Any:
        from scipy import special

        return evaluate(special, *(x.astype(np.float64) for x in arrays)).astype(arrays[0].dtype)

    return kernel


def _special(
    op_type: str, inputs: tuple[str, ...], evaluate: Formula, slopes: Formula, compiled: str = "", **fields: Any
) -> None:
    """Register an elementwise op that runs on SciPy. `compiled` names the compiler's function for it, if any."""

    def formula(m: Any, x: Any) -> Any:
        return getattr(m, compiled)(x)

    kernel = _on_scipy(evaluate)
    elementwise(op_type, inputs, FLOAT, formula if compiled else None, slopes, kernel=kernel, element_cost=6, **fields)


def _lgamma(special: Any, x: Array) -> Any:
    """SciPy takes the logarithm of `1 / x`, which overflows for a subnormal number."""
    result = np.where(np.isinf(x), np.inf, special.gammaln(x))
    is_tiny = np.abs(x) < np.finfo(x.dtype).tiny
    return np.where(is_tiny, -np.log(np.abs(x)), result) if is_tiny.any() else result


def _digamma(special: Any, x: Array) -> Any:
    return np.where((x <= 0) & (x == np.floor(x)), np.inf, special.digamma(x))


def _polygamma(special: Any, order: Array, x: Array) -> Any:
    higher = (-1) ** (order + 1) * special.gamma(order + 1) * special.zeta(order + 1, x)  # NaN for a fractional order
    return np.where(order == 0, _digamma(special, x), higher)


def _gaussian(x: Tensor) -> Tensor:
    return exp(-(x * x)) * (2 / math.sqrt(math.pi))


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return exp((a - 1) * log(x) - x - lgamma(a))


def _derivative(function: Formula, at: Any, step: Any) -> Any:
    """A central difference of fourth order, on arrays or tensors."""
    near, far = (function(at + reach * step) - function(at - reach * step) for reach in (1, 2))
    return (8 * near - far) / (12 * step)


def _igamma_by_a(special: Any, a: Array, x: Array) -> Any:
    """There is no closed form. Differences of the smaller tail keep about ten digits, however far out `x` lies."""
    step = _STEP / (1 / a + 1 / np.sqrt(a) + np.abs(np.log(x / a)))
    lower = _derivative(lambda shape: special.gammainc(shape, x), a, step)
    upper = _derivative(lambda shape: special.gammaincc(shape, x), a, step)
    return np.where((x == 0) | (x == np.inf), 0, np.where(special.gammainc(a, x) < 0.5, lower, -upper))


def _igamma_by_a_slopes(upstream: Tensor, a: Tensor, x: Tensor, result: Tensor) -> Gradients:
    wide_a, wide_x = casts.cast(a, dtypes.float64), casts.cast(x, dtypes.float64)
    step = apply("StopGradient", _STEP / (1 / wide_a + wide_a**-0.5))
    curvature = _derivative(lambda shape: apply("IgammaGradA", shape, wide_x), wide_a, step)
    return upstream * casts.cast(curvature, a.dtype), upstream * _gamma_density(a, x) * (log(x) - digamma(a))


def _igamma_slopes(upstream: Tensor, a: Tensor, x: Tensor, result: Tensor) -> Gradients:
    return upstream * apply("IgammaGradA", a, x), upstream * _gamma_density(a, x)


def _betainc_shape(*inputs: Static) -> Dims:
    """Only scalars broadcast."""
    return merged(*([item.dims for item in inputs if item.dims != ()] or [()]))


def _central_difference(function: Callable[[Tensor], Tensor], at: Tensor, rate: Tensor) -> Tensor:
    """The derivative, to about twelve digits, of a function that changes over a distance of `1 / rate` or more.

    It is written in ops, so that it has derivatives too. `function` gets all its points along a new last axis.
    """
    step = apply("StopGradient", _WIDE_STEP / rate)
    reaches = step[..., None] * np.arange(1, len(_WEIGHTS) + 1)
    differences = function(at[..., None] + reaches) - function(at[..., None] - reaches)
    return reductions.reduce_sum(differences * _WEIGHTS, -1) / step


def _betainc_by_shapes(a: Tensor, b: Tensor, x: Tensor) -> list[Tensor]:
    """The derivatives by `a` and `b`, which have no closed form, for float64 tensors of one shape."""
    is_edge = logic.equal(x, 0) | logic.equal(x, 1)
    x = where_v2(is_edge, 0.5, x)
    # Near 1 the function has few digits left to take differences of. The other tail has, unless `1 - x` loses more.
    is_flipped = 1 - betainc(a, b, x) < minimum(x, 0.5)
    p, q, z = where_v2(is_flipped, b, a), where_v2(is_flipped, a, b), where_v2(is_flipped, 1 - x, x)

    def by(shape: Tensor, other: Tensor, log_z: Tensor, tail: Callable[[Tensor], Tensor]) -> Tensor:
        rate = 1 / shape + sqrt(other / (p + q) / shape) + abs(log_z - digamma(shape) + digamma(p + q))
        return where_v2(is_edge, 0, _central_difference(tail, shape, rate))

    def spread(value: Tensor, points: Tensor) -> Tensor:
        return shapes.broadcast_to(value[..., None], shapes.shape(points))

    by_p = by(p, q, log(z), lambda points: betainc(points, spread(q, points), spread(z, points)))
    by_q = by(q, p, log1p(-z), lambda points: betainc(spread(p, points), points, spread(z, points)))
    return [where_v2(is_flipped, -by_q, by_p), where_v2(is_flipped, -by_p, by_q)]


def _betainc_gradient(op: Operation, upstream: Tensor) -> Gradients:
    shape = shapes.shape(op.outputs[0])
    a, b, x = (shapes.broadcast_to(casts.cast(each, dtypes.float64), shape) for each in op.inputs)
    log_beta = lgamma(a) + lgamma(b) - lgamma(a + b)
    slopes = [*_betainc_by_shapes(a, b, x), exp((a - 1) * log(x) + (b - 1) * log1p(-x) - log_beta)]
    return unbroadcast(op, *(upstream * casts.cast(slope, upstream.dtype) for slope in slopes))


def _zeta_slopes(upstream: Tensor, x: Tensor, q: Tensor, result: Tensor) -> Gradients:
    """The first term of the sum is taken apart, as it may dwarf the others and yet not change with `x`."""
    power, start = casts.cast(x, dtypes.float64), casts.cast(q, dtypes.float64)
    rest = _central_difference(lambda at: zeta(at, start[..., None] + 1), power, 1 / (power - 1) + log1p(start))
    return upstream * casts.cast(rest - log(start) * start**-power, x.dtype), -upstream * x * zeta(x + 1, q)


def _bessel_i1e_slope(upstream: Tensor, x: Tensor, result: Tensor) -> Any:
    is_zero = logic.equal(x, 0)
    slope = bessel_i0e(x) - result * (sign(x) + 1 / logic.where_v2(is_zero, 1, x))
    return upstream * logic.where_v2(is_zero, 0.5, slope)


# fmt: off
_special("Erf", ("x",), lambda special, x: special.erf(x), lambda up, x, y: up * _gaussian(x), "erf")
_special("Erfc", ("x",), lambda special, x: special.erfc(x), lambda up, x, y: -up * _gaussian(x), "erfc")
_special("Erfinv", ("x",), lambda special, x: special.erfinv(x), lambda up, x, y: up / _gaussian(y), is_internal=True)
_special("Ndtri", ("x",), lambda special, x: special.ndtri(x),
         lambda up, x, y: up * exp(y * y / 2) * math.sqrt(2 * math.pi), is_internal=True)
_special("Lgamma", ("x",), _lgamma, lambda up, x, y: up * digamma(x), "lgamma")
_special("Digamma", ("x",), _digamma, lambda up, x, y: up * polygamma(1, x), "digamma")
_special("Polygamma", ("a", "x"), _polygamma, lambda up, a, x, z: (None, up * polygamma(a + 1, x)))
_special("Zeta", ("x", "q"), lambda special, x, q: special.zeta(x, q), _zeta_slopes)
_special("Igamma", ("a", "x"),
         lambda special, a, x: np.where(x == 0, 0, np.where(a > 0, special.gammainc(a, x), np.nan)), _igamma_slopes)
_special("Igammac", ("a", "x"), lambda special, a, x: np.where(a > 0, special.gammaincc(a, x), np.nan),
         lambda up, a, x, z: _igamma_slopes(-up, a, x, z))
_special("BesselI0e", ("x",), lambda special, x: special.i0e(x), lambda up, x, y: up * (bessel_i1e(x) - sign(x) * y))
_special("BesselI1e", ("x",), lambda special, x: special.i1e(x), _bessel_i1e_slope)
_special("IgammaGradA", ("a", "x"), _igamma_by_a, _igamma_by_a_slopes)
register(OpDef(
    "Betainc", ("a", "b", "x"), _betainc_shape,
    kernel=_on_scipy(lambda special, a, b, x: np.where((a > 0) & (b > 0), special.betainc(a, b, x), np.nan)),
    dtypes=FLOAT, output_names=("z",), gradient=_betainc_gradient, allocates=True, batch=batch_rules.ELEMENTWISE,
))  # fmt: skip
# fmt: on


@also_sparse
def erf(x: Any, name: str | None = None) -> Tensor:
    """The error function."""
    return apply("Erf", x, name=name)


def erfc(x: Any, name: str | None = None) -> Tensor:
    """`1 - erf(x)`, precise for large `x`."""
    return apply("Erfc", x, name=name)


def lgamma(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the gamma function."""
    return apply("Lgamma", x, name=name)


def digamma(x: Any, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return apply("Digamma", x, name=name)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The derivative of order `a` of `digamma`. Only `x` can be differentiated."""
    return apply("Polygamma", a, x, name=name)


def zeta(x: Any, q: Any, name: str | None = None) -> Tensor:
    """Hurwitz's zeta function, the sum of `(q + n) ** -x` over n from 0."""
    return apply("Zeta", x, q, name=name)


def igamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularised lower incomplete gamma function: the chance that a Gamma(a, 1) variate is below `x`."""
    return apply("Igamma", a, x, name=name)


def igammac(a: Any, x: Any, name: str | None = None) -> Tensor:
    """`1 - igamma(a, x)`, precise for large `x`."""
    return apply("Igammac", a, x, name=name)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularised incomplete beta function: the chance that Beta(a, b) is below `x`."""
    return apply("Betainc", a, b, x, name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate beta function of the last axis."""
    with name_scope(name, "lbeta", [x]):
        x = convert(x, name="x")
        return reductions.reduce_sum(lgamma(x), [-1]) - lgamma(reductions.reduce_sum(x, [-1]))


def bessel_i0e(x: Any, name: str | None = None) -> Tensor:
    """`exp(-abs(x)) * bessel_i0(x)`, which does not overflow."""
    return apply("BesselI0e", x, name=name)


def bessel_i1e(x: Any, name: str | None = None) -> Tensor:
    """`exp(-abs(x)) * bessel_i1(x)`, which does not overflow."""
    return apply("BesselI1e", x, name=name)


def bessel_i0(x: Any, name: str | None = None) -> Any:
    """The modified Bessel function of order 0."""
    with name_scope(name, "bessel_i0", [x]):
        return exp(abs(x)) * bessel_i0e(x)


def bessel_i1(x: Any, name: str | None = None) -> Any:
    """The modified Bessel function of order 1."""
    with name_scope(name, "bessel_i1", [x]):
        return exp(abs(x)) * bessel_i1e(x)
