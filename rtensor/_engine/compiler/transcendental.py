"""`exp`, `log` and their kin from arithmetic alone, so that they run on whole vectors, as the C library's do not.

Each reduces its argument to a short interval and sums a Taylor series there. Over the whole range of float32 and
float64, subnormal numbers included, the error is at most 3 units in the last place.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.compiler.ir import Register, intrinsic
from rtensor._engine.core import dtypes

#: ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = -2.1219444005469058e-4
#: For float32 and float64, by their size: the integers of that size, and how many terms each series needs.
_INTEGERS = {4: dtypes.int32, 8: dtypes.int64}
_EXP_TERMS = {4: 7, 8: 13}
_LOG_TERMS = {4: 4, 8: 10}
_ANGLE_TERMS = 12
_DIGAMMA_STEPS = 10
#: Bernoulli's numbers B(2k), each over 2k.
_DIGAMMA_SERIES = [1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760, 1 / 12]


def _multiply_add(x: Any, y: Any, z: Any) -> Register:
    return intrinsic("fmuladd", x, y, z)


def _polynomial(x: Register, coefficients: Sequence[float]) -> Any:
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = _multiply_add(x, total, coefficient)
    return total


def _bits(x: Register) -> Register:
    return x.convert("bitcast", _INTEGERS[x.dtype.size])


def _limits(x: Register) -> Any:
    return np.finfo(x.dtype._numpy)


def _exp_parts(x: Register) -> tuple[Register, Register, Register]:
    """`q`, `a` and `b` with `exp(x) = (1 + q) * a * b`. Two powers of 2 reach where one would overflow."""
    limits = _limits(x)
    lowest, highest = (limits.minexp - limits.nmant - 2) * math.log(2), (limits.maxexp + 1) * math.log(2)
    x = (x < lowest).select(lowest, (x > highest).select(highest, x))
    rounder = x.code.constant(1.5 * 2.0**limits.nmant, x.dtype)  # adding it leaves a whole number in the low bits
    rounded = _multiply_add(x, math.log2(math.e), rounder)
    n, exponent = rounded - rounder, _bits(rounded) - _bits(rounder)
    rest = _multiply_add(n, -_LN2_LOW, _multiply_add(n, -_LN2_HIGH, x))
    series = _polynomial(rest, [1 / math.factorial(k) for k in range(2, _EXP_TERMS[x.dtype.size] + 1)])
    halves = exponent >> 1, exponent - (exponent >> 1)
    a, b = (((half + (limits.maxexp - 1)) << limits.nmant).convert("bitcast", x.dtype) for half in halves)
    return _multiply_add(rest * rest, series, rest), a, b


def exp(x: Register) -> Register:
    q, a, b = _exp_parts(x)
    return _multiply_add(q, a, a) * b


def _modest_expm1(x: Register) -> Register:
    q, a, b = _exp_parts(x)
    return _multiply_add(q, a * b, a * b - 1)


def expm1(x: Register) -> Register:
    return (x == 0).select(x, (x > 40).select(exp(x), _modest_expm1(x)))


def tanh(x: Register) -> Register:
    size = intrinsic("fabs", x)
    growth = _modest_expm1(2 * (size > 20).select(20, size))
    return intrinsic("copysign", growth / (growth + 2), x)


def log(x: Register) -> Register:
    limits = _limits(x)
    is_subnormal = x < limits.tiny
    bits = _bits(is_subnormal.select(x * 2.0**limits.nmant, x))
    exponent = (bits - _bits(x.code.constant(math.sqrt(0.5), x.dtype))) >> limits.nmant
    f = (bits - (exponent << limits.nmant)).convert("bitcast", x.dtype) - 1  # x = (1 + f) * 2**exponent
    narrow = exponent if x.dtype.size == 4 else exponent.convert("trunc", dtypes.int32)  # AVX2 converts no int64
    n = narrow.convert("sitofp", x.dtype)
    n = is_subnormal.select(n - limits.nmant, n)
    s = f / (2 + f)  # log(1 + f) = 2 atanh(s), and 2 s = f - s f
    series = s * s * _polynomial(s * s, [2 / (2 * k + 3) for k in range(_LOG_TERMS[x.dtype.size])])
    result = _multiply_add(n, _LN2_HIGH, _multiply_add(s, series - f, n * _LN2_LOW) + f)
    special = (x == 0).select(-math.inf, (x < 0).select(math.nan, x))
    return ((x > 0) & (x < math.inf)).select(result, special)


def power(x: Register, y: Register) -> Register:
    """Of float32, by way of float64, which leaves no error of note."""
    size, exponent = (item.convert("fpext", dtypes.float64) for item in (intrinsic("fabs", x), y))
    result = (size == 1).select(1, exp(exponent * log(size))).convert("fptrunc", x.dtype)
    is_whole, is_even = (intrinsic("trunc", item) == item for item in (y, y * 0.5))
    result = (is_whole & ~is_even).select(intrinsic("copysign", result, x), result)
    result = ((x < 0) & (x > -math.inf) & ~is_whole).select(math.nan, result)
    return (y == 0).select(1, result)


def log1p(x: Register) -> Register:
    rounded = 1 + x
    lost = ((rounded > 0) & (rounded < math.inf)).select((x - (rounded - 1)) / rounded, 0)
    return (rounded == 1).select(x, log(rounded) + lost)


def _cotangent_of_pi_times(x: Register) -> Register:
    angle = (x - intrinsic("rint", x)) * math.pi
    cosine, sine = (
        _polynomial(angle * angle, [(-1) ** k / math.factorial(2 * k + odd) for k in range(_ANGLE_TERMS)])
        for odd in (0, 1)
    )
    cotangent: Register = cosine / (angle * sine)
    return cotangent


def digamma(x: Register) -> Register:
    """Of float64. It steps up to where the asymptotic series holds, so near a root only the absolute error is small."""
    positive = (x < 0).select(1 - x, x)
    far = positive + _DIGAMMA_STEPS
    inverse = 1 / far
    square = inverse * inverse
    total = log(far) - 0.5 * inverse - square * _polynomial(square, _DIGAMMA_SERIES)
    for step in reversed(range(_DIGAMMA_STEPS)):
        total -= 1 / (positive + step)
    is_pole: Register = (x <= 0) & (x == intrinsic("rint", x))
    return is_pole.select(math.inf, (x < 0).select(total - math.pi * _cotangent_of_pi_times(x), total))
