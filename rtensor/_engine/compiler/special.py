"""The error function, and the logarithm of the gamma function with its derivatives, on whole vectors."""

from __future__ import annotations

import math

import numpy as np

from rtensor._engine.compiler import coefficients
from rtensor._engine.compiler.ir import Register, intrinsic
from rtensor._engine.compiler.transcendental import (
    at_most,
    bits_of,
    log,
    modest_expm1,
    multiply_add,
    patched,
    polynomial,
    scaled_exp,
)
from rtensor._engine.compiler.trigonometric import of_half_turns

#: For float32 and float64, by their size: from here on `erf` rounds to 1, and `erfc` to 0.
_ERF_END, _ERFC_END = {4: 4, 8: 6}, {4: 10.2, 8: 28}
#: Most fits are in `(x - _CENTRE) / (x + _CENTRE)`, which moves the poles and infinity away.
_CENTRE = 3
#: From here on the asymptotic series hold, with so many terms.
_FAR, _SERIES_TERMS = 8, {4: 3, 8: 9}
#: The steps that take `polygamma` to where its series holds.
_STEPS = {4: 8, 8: 12}
#: B(2), B(4) and so on.
_BERNOULLI = 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510, 43867 / 798
#: The positive root of `digamma`, and what float64 loses of it.
_ROOT, _ROOT_LOST = 1.4616321449683622, 9.549995429965697e-17


def erf(x: Register) -> Register:
    size = at_most(intrinsic("fabs", x), _ERF_END[x.dtype.size])
    return intrinsic("copysign", modest_expm1(-size * polynomial(size, coefficients.ERF[x.dtype.size])), x)


def erfc(x: Register) -> Register:
    size = at_most(intrinsic("fabs", x), _ERFC_END[x.dtype.size])
    low_bits = np.finfo(x.dtype._numpy).nmant // 2 + 1
    short = (bits_of(size) & -(1 << low_bits)).convert("bitcast", x.dtype)  # its square is exact
    factor = polynomial((size - _CENTRE) / (size + _CENTRE), coefficients.ERFC[x.dtype.size]) / (size + _CENTRE)
    tail = scaled_exp(-short * short, factor, extra=(short - size) * (short + size))
    return (x < 0).select(2 - tail, (x == 0).select(1, tail))


def _asymptotic_series(inverse: Register, order: int) -> Register:
    """Bernoulli's terms in the derivative of `digamma` of this order, over `inverse ** (order + 2)` and unsigned."""
    numbers = enumerate(_BERNOULLI[: _SERIES_TERMS[inverse.dtype.size]], 1)
    terms = [number * math.factorial(2 * k + order - 1) / math.factorial(2 * k) for k, number in numbers]
    series: Register = polynomial(inverse * inverse, terms)
    return series


def _fitted(x: Register, table: dict[int, list[float]]) -> tuple[Register, Register]:
    """A fit at `x`, or at `x + 1` if that is below its range; and `1 / x`, if `x` is above."""
    near = (x < 1).select(x + 1, x)
    ratio = (x < _FAR).select(near - _CENTRE, 1) / (x < _FAR).select(near + _CENTRE, x)
    return polynomial((x < _FAR).select(ratio, 0), table[x.dtype.size]), ratio


def lgamma(x: Register) -> Register:
    size = intrinsic("fabs", x)
    (fit, inverse), logarithm = _fitted(size, coefficients.LGAMMA), log(size)
    near = (size - 1) * (size < 1).select(size, size - 2) * fit - (size < 1).select(logarithm, 0)
    rest = multiply_add(inverse, _asymptotic_series(inverse, -1), (math.log(2 * math.pi) - 1) / 2)
    result = (size < _FAR).select(near + 0, multiply_add(size - 0.5, logarithm - 1, rest))

    def reflected(x: Register, opposite: Register, logarithm: Register) -> Register:
        rest = -log(intrinsic("fabs", of_half_turns(x)[0]) / math.pi)
        return (x == intrinsic("rint", x)).select(math.inf, rest - logarithm - opposite)

    return patched(result, x < 0, reflected, x, result, logarithm)


def digamma(x: Register) -> Register:
    size = (x < 0).select(1 - x, x)
    (fit, inverse), root = _fitted(size, coefficients.DIGAMMA), float(x.dtype._numpy.type(_ROOT))
    distance = (size < 1).select(size - (root - 1), size - root) - (_ROOT - root + _ROOT_LOST)
    far = log(size) - inverse * multiply_add(inverse, _asymptotic_series(inverse, 0), 0.5)
    result = (size < _FAR).select(distance * fit - (size < 1).select(1 / size, 0), far)

    def reflected(x: Register, opposite: Register) -> Register:
        sine, cosine = of_half_turns(x)
        return (x == intrinsic("rint", x)).select(math.inf, opposite - math.pi * cosine / sine)

    return patched(result, x <= 0, reflected, x, result)


def _to_the(x: Register, exponent: int) -> Register:
    if exponent == 1:
        return x
    half = _to_the(x * x, exponent // 2)
    return half * x if exponent % 2 else half


def polygamma(x: Register, order: int) -> Register:
    """Of an order from 1, for `x` from 0. All terms have one sign, so nothing cancels."""
    steps, scale = _STEPS[x.dtype.size], math.factorial(order)
    inverse = 1 / (x + steps)
    series = multiply_add(inverse, _asymptotic_series(inverse, order) / scale, 0.5)
    total = _to_the(inverse, order) * multiply_add(inverse, series, 1 / order)
    for step in reversed(range(steps)):
        total += _to_the(1 / (x + step), order + 1)
    result: Register = total * (scale if order % 2 else -scale)
    return result
