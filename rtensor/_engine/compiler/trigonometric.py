"""The trigonometric functions and their inverses, on whole vectors."""

from __future__ import annotations

import functools
import math

from rtensor._engine.compiler.coefficients import ARCTAN
from rtensor._engine.compiler.ir import Register, call_by_lane, intrinsic
from rtensor._engine.compiler.transcendental import bits_of, multiply_add, patched, polynomial
from rtensor._engine.core import dtypes

#: pi / 2 in three parts. The first two have 33 bits, so their products with a count of quarter turns are exact
_QUARTER_TURN = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21
#: for angles up to this one. The C library takes the larger.
_LARGEST_ANGLE = 2.0**20
#: For float32 and float64, by their size: the terms of each series, after the first.
_TERMS = {4: 4, 8: 8}


def _within_an_eighth(angle: Register) -> tuple[Register, Register]:
    """The sine and the cosine, up to an eighth of a turn."""
    square, terms = angle * angle, range(1, _TERMS[angle.dtype.size] + 1)
    even, odd = (polynomial(square, [(-1) ** k / math.factorial(2 * k + extra) for k in terms]) for extra in (0, 1))
    return multiply_add(angle * square, odd, angle), multiply_add(square, even, 1)


def _turned(rest: Register, quarters: Register) -> tuple[Register, Register]:
    """The sine and the cosine of `rest` and a whole number of quarter turns."""
    sine, cosine = _within_an_eighth(rest)
    is_odd, is_opposite = (quarters & 1) != 0, (quarters & 2) != 0
    sine, cosine = is_odd.select(cosine, sine), is_odd.select(-sine, cosine)
    return is_opposite.select(-sine, sine), is_opposite.select(-cosine, cosine)


def _sine_and_cosine(x: Register) -> tuple[Register, Register]:
    """The reduction is in float64, since it cancels most digits near a root."""
    is_narrow = x.dtype is dtypes.float32
    rest = x.convert("fpext", dtypes.float64) if is_narrow else x
    rounded = multiply_add(rest, 2 / math.pi, 1.5 * 2.0**52)  # the count of quarter turns is in the low bits
    for part in _QUARTER_TURN:
        rest = multiply_add(rounded - 1.5 * 2.0**52, -part, rest)
    if is_narrow:
        return _turned(rest.convert("fptrunc", x.dtype), bits_of(rounded).convert("trunc", dtypes.int32))
    return _turned(rest, bits_of(rounded))


def _unless_large(name: str, x: Register, result: Register) -> Register:
    return patched(result, intrinsic("fabs", x) > _LARGEST_ANGLE, functools.partial(call_by_lane, name), x)


def sin(x: Register) -> Register:
    return _unless_large("sin", x, (x == 0).select(x, _sine_and_cosine(x)[0]))


def cos(x: Register) -> Register:
    return _unless_large("cos", x, _sine_and_cosine(x)[1])


def tan(x: Register) -> Register:
    sine, cosine = _sine_and_cosine(x)
    return _unless_large("tan", x, (x == 0).select(x, sine / cosine))


def of_half_turns(x: Register) -> tuple[Register, Register]:
    """The sine and the cosine of `pi * x`, or of the opposite angle."""
    x -= intrinsic("rint", x)
    quarters = intrinsic("rint", 2 * x)
    sine, cosine = _within_an_eighth((x - 0.5 * quarters) * math.pi)
    return (quarters == 0).select(sine, cosine), (quarters == 0).select(cosine, -sine)


def _angle(rise: Register, run: Register) -> Register:
    """In the first quadrant. `rise` and `run` are not both 0, nor both infinite."""
    is_steep = rise > run
    slope = is_steep.select(run, rise) / is_steep.select(rise, run)
    angle = multiply_add(slope * slope * slope, polynomial(slope * slope, ARCTAN[slope.dtype.size]), slope)
    result: Register = is_steep.select(math.pi / 2 - angle, angle)
    return result


def arctan(x: Register) -> Register:
    return intrinsic("copysign", _angle(intrinsic("fabs", x), x.code.constant(1, x.dtype, x.lanes)), x)


def arctan2(y: Register, x: Register) -> Register:
    rise, run = intrinsic("fabs", y), intrinsic("fabs", x)
    angle = (rise == run).select((run == 0).select(run, math.pi / 4), _angle(rise, run))
    return intrinsic("copysign", (bits_of(x) < 0).select(math.pi - angle, angle), y)


def _other_side(x: Register) -> Register:
    return intrinsic("sqrt", (1 - x) * (1 + x))


def arcsin(x: Register) -> Register:
    return intrinsic("copysign", _angle(intrinsic("fabs", x), _other_side(x)), x)


def arccos(x: Register) -> Register:
    angle = _angle(_other_side(x), intrinsic("fabs", x))
    return (x < 0).select(math.pi - angle, angle)
