"""`exp`, `log` and their kin from arithmetic alone, so that they run on whole vectors, as the C library's do not.

Each reduces its argument to a short interval and sums a Taylor series there. `docs/speed.md` has the bounds on their
errors, which hold over the whole range of float32 and float64, subnormal numbers included.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.compiler.ir import Cell, Register, intrinsic
from rtensor._engine.core import dtypes

#: ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = -2.1219444005469058e-4
#: ln 2 less the float64 that is nearest.
_LN2_LOST = 2.3190468138462996e-17
#: For float32 and float64, by their size: the integers of that size, and how many terms each series needs.
_INTEGERS, _UNSIGNED = {4: dtypes.int32, 8: dtypes.int64}, {4: dtypes.uint32, 8: dtypes.uint64}
_EXP_TERMS = {4: 7, 8: 13}
_LOG_TERMS = {4: 4, 8: 10}
#: A longer polynomial is summed in two chains, which the processor can overlap. The series of `exp` and `log` often
#: wait for each other, so theirs are shorter.
_LONGEST_CHAIN, _SERIES_CHAIN = 14, {4: 6, 8: 5}
#: From here on, 1 is lost beside a number's square, and exp(-x) beside exp(x).
_HUGE, _STEEP = 2.0**28, 20


def multiply_add(x: Any, y: Any, z: Any) -> Register:
    return intrinsic("fmuladd", x, y, z)


def polynomial(x: Register, coefficients: Sequence[float], longest_chain: int = _LONGEST_CHAIN) -> Any:
    if len(coefficients) > longest_chain:
        return multiply_add(x, *(polynomial(x * x, coefficients[start::2], longest_chain) for start in (1, 0)))
    total: Any = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = multiply_add(x, total, coefficient)
    return total


def patched(result: Register, is_rare: Register, mend: Callable[..., Register], *operands: Register) -> Register:
    """`result`, but `mend(*operands)` in the rare lanes. A vector that has none does not pay for it."""
    final, held = Cell(result), list(map(Cell, operands))  # what is read from a cell stays inside the branch
    with result.code.when(~(~is_rare).all(), rarely=True):
        final.value = is_rare.select(mend(*(cell.value for cell in held)), result)
    return final.value


def bits_of(x: Register) -> Register:
    return x.convert("bitcast", _INTEGERS[x.dtype.size])


def _limits(x: Register) -> Any:
    return np.finfo(x.dtype._numpy)


def _reduced(x: Register) -> tuple[Register, Register, Register]:
    """A whole `n` with `x - n log 2` small: as a float, as an exponent, and the first part of that rest. It is exact.

    The exponent's low bits hold `n` plus twice the type's bias, as do the summed exponents of two factors of `2 ** n`.
    """
    limits = _limits(x)
    rounder = 1.5 * 2.0**limits.nmant + 2 * (limits.maxexp - 1)  # adding it leaves a whole number in the low bits
    rounded = multiply_add(x, math.log2(math.e), rounder)
    n = rounded - rounder
    return n, rounded.convert("bitcast", _UNSIGNED[x.dtype.size]), multiply_add(n, -_LN2_HIGH, x)


def _exp_range(x: Register) -> tuple[float, float]:
    limits = _limits(x)
    return (limits.minexp - limits.nmant - 2) * math.log(2), (limits.maxexp + 2) * math.log(2)


def _in_exp_range(x: Register) -> Register:
    lowest, highest = _exp_range(x)
    return at_most((x < lowest).select(lowest, x), highest)


def _power_of_two(exponent: Register, like: Register) -> Register:
    limits = _limits(like)
    bits: Register = (exponent - (limits.maxexp - 1)) << limits.nmant
    return bits.convert("bitcast", like.dtype)


def _powers_of_two(exponent: Register, like: Register) -> tuple[Register, Register]:
    """Two factors of `2 ** n`. They reach where one would overflow."""
    whole, half = (x << _limits(like).nmant for x in (exponent, exponent >> 1))
    return half.convert("bitcast", like.dtype), (whole - half).convert("bitcast", like.dtype)


def _exp_series(rest: Register) -> Any:
    """`(exp(rest) - 1 - rest) / rest ** 2`."""
    size = rest.dtype.size
    return polynomial(rest, [1 / math.factorial(k) for k in range(2, _EXP_TERMS[size] + 1)], _SERIES_CHAIN[size])


def _exp_parts(x: Register, extra: Register | None = None) -> tuple[Register, Register]:
    """`q` and `k` with `exp(x + extra) = (1 + q) * 2 ** k`. `extra` is small, and too fine to add to `x`."""
    n, exponent, rest = _reduced(x)
    rest = multiply_add(n, -_LN2_LOW, rest if extra is None else rest + extra)
    return multiply_add(rest * rest, _exp_series(rest), rest), exponent


def scaled_exp(x: Register, factor: Any, extra: Register | None = None) -> Register:
    """`factor * exp(x + extra)`, which overflows and underflows only if the product does."""
    q, exponent = _exp_parts(_in_exp_range(x), extra)
    a, b = _powers_of_two(exponent, x)
    result: Register = multiply_add(q, a * factor, a * factor) * b
    return result


def exp(x: Register) -> Register:
    lowest, highest = _exp_range(x)
    q, exponent = _exp_parts(at_most((x < lowest).select(0, x), highest))
    a, b = _powers_of_two(exponent, x)
    return multiply_add(q, a, a) * (x < lowest).select(0, b)  # masked logits are common, and an underflow is slow


def modest_expm1(x: Register) -> Register:
    """For `x` between -80 and 80."""
    q, exponent = _exp_parts(x)
    scale = _power_of_two(exponent, x)
    return multiply_add(q, scale, scale - 1)


def at_most(x: Register, limit: float) -> Register:
    """NaN stays."""
    return (x > limit).select(limit, x)


def expm1(x: Register) -> Register:
    q, exponent = _exp_parts(_in_exp_range(x))
    a, b = _powers_of_two(exponent, x)
    return (x == 0).select(x, (x > 2 * _STEEP).select(exp(x), multiply_add(q, a * b, a * b - 1)))


def tanh(x: Register) -> Register:
    growth = modest_expm1(2 * at_most(intrinsic("fabs", x), _STEEP))
    return intrinsic("copysign", growth / (growth + 2), x)


def sinh(x: Register) -> Register:
    size = intrinsic("fabs", x)
    growth = modest_expm1(size)
    result = patched(0.5 * (growth + growth / (growth + 1)), size > _STEEP, lambda x: scaled_exp(x, 0.5), size)
    return intrinsic("copysign", result, x)


def cosh(x: Register) -> Register:
    half = scaled_exp(intrinsic("fabs", x), 0.5)
    result: Register = half + 0.25 / half
    return result


def _log_parts(x: Register) -> tuple[Register, Register]:
    """`f` near 0 and a whole `n`, with `x = (1 + f) * 2 ** n`."""
    limits = _limits(x)
    is_subnormal = x < limits.tiny
    bits = bits_of(is_subnormal.select(x * 2.0**limits.nmant, x))
    exponent = (bits - bits_of(x.code.constant(math.sqrt(0.5), x.dtype))) >> limits.nmant
    f = (bits - (exponent << limits.nmant)).convert("bitcast", x.dtype) - 1
    narrow = exponent if x.dtype.size == 4 else exponent.convert("trunc", dtypes.int32)  # AVX2 converts no int64
    n = narrow.convert("sitofp", x.dtype)
    return f, is_subnormal.select(n - limits.nmant, n)


def _unless_special(x: Register, logarithm: Register) -> Register:
    special = (x == 0).select(-math.inf, (x < 0).select(math.nan, x))
    result: Register = ((x > 0) & (x < math.inf)).select(logarithm, special)
    return result


def log(x: Register) -> Register:
    f, n = _log_parts(x)
    s = f / (2 + f)  # log(1 + f) = 2 atanh(s), and 2 s = f - s f
    terms = [2 / (2 * k + 3) for k in range(_LOG_TERMS[x.dtype.size])]
    series = s * s * polynomial(s * s, terms, _SERIES_CHAIN[x.dtype.size])
    return _unless_special(x, multiply_add(n, _LN2_HIGH, multiply_add(s, series - f, n * _LN2_LOW) + f))


def log1p(x: Register) -> Register:
    rounded = 1 + x
    lost = ((rounded > 0) & (rounded < math.inf)).select((x - (rounded - 1)) / rounded, 0)
    return (rounded == 1).select(x, log(rounded) + lost)


def _log1p_or_doubled(x: Register, modest: Register) -> Register:
    """`log1p(modest)`, but `log(2 x)` where `x` is huge."""
    logarithm = log1p((x > _HUGE).select(x - 1, modest))
    return (x > _HUGE).select(logarithm + math.log(2), logarithm)


def arcsinh(x: Register) -> Register:
    size = intrinsic("fabs", x)
    return intrinsic("copysign", _log1p_or_doubled(size, size + x * x / (1 + intrinsic("sqrt", 1 + x * x))), x)


def arccosh(x: Register) -> Register:
    return _log1p_or_doubled(x, x - 1 + intrinsic("sqrt", x - 1) * intrinsic("sqrt", x + 1))


def arctanh(x: Register) -> Register:
    size = intrinsic("fabs", x)
    return intrinsic("copysign", 0.5 * log1p(2 * size / (1 - size)), x)


def _exact_product(x: Register, y: Any) -> tuple[Register, Register]:
    """The rounded product, and what the rounding lost."""
    return x * y, intrinsic("fma", x, y, -(x * y))


def _exact_sum(large: Any, small: Register) -> tuple[Register, Register]:
    """The rounded sum, and what the rounding lost. `large` is 0, or no smaller than `small`."""
    return large + small, small - ((large + small) - large)


def _long_log(x: Register) -> tuple[Register, Register]:
    """Of float64, as a pair whose sum has about 64 good bits. The first two terms of the series need such pairs too."""
    f, n = _log_parts(x)
    divisor, divisor_low = _exact_sum(2, f)
    s = f / divisor
    s_low = (intrinsic("fma", -s, divisor, f) - s * divisor_low) / divisor
    square, square_low = _exact_product(s, s)
    cube, cube_low = _exact_product(square, s)
    second, second_low = _exact_product(cube, 2 / 3)
    second_low += cube * (2.0**-53 / 3) + (cube_low + square_low * s) * (2 / 3)
    later = cube * square * polynomial(square, [2 / (2 * k + 5) for k in range(_LOG_TERMS[8] + 1)])
    series, series_low = _exact_sum(2 * s, second)
    whole, whole_low = _exact_product(n, math.log(2))
    total, total_low = _exact_sum(whole, series)
    small = 2 * s_low * (1 + square) + second_low + series_low + whole_low + total_low + n * _LN2_LOST
    high, low = _exact_sum(total, later + small)
    return _unless_special(x, high), low


def _wide_power(x: Register, y: Register) -> Register:
    """Of float64, for `x` from 0. It rounds only once to speak of, so a power that float64 can hold is exact."""
    high, low = _long_log(x)
    product, product_low = _exact_product(high, y)
    bounded = _in_exp_range(product)
    n, exponent, first = _reduced(bounded)
    second = multiply_add(n, -_LN2_LOW, (bounded == product).select(multiply_add(low, y, product_low), 0))
    rest, rest_low = _exact_sum(first, second)
    one_more, lost = _exact_sum(1, rest)
    a, b = _powers_of_two(exponent, x)
    result: Register = (one_more + multiply_add(rest * rest, _exp_series(rest), lost + rest_low * one_more)) * a * b
    return result


def _narrow_power(x: Register, y: Register) -> Register:
    """Of float32, by way of float64, which leaves no error of note."""
    base, exponent = (item.convert("fpext", dtypes.float64) for item in (x, y))
    return exp(exponent * log(base)).convert("fptrunc", x.dtype)


def power(x: Register, y: Register) -> Register:
    size = intrinsic("fabs", x)
    result = (size == 1).select(1, (_narrow_power if x.dtype.size == 4 else _wide_power)(size, y))
    is_whole, is_even = (intrinsic("trunc", item) == item for item in (y, y * 0.5))
    result = (is_whole & ~is_even).select(intrinsic("copysign", result, x), result)
    result = ((x < 0) & (x > -math.inf) & ~is_whole).select(math.nan, result)
    return (y == 0).select(1, result)
