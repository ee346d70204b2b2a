"""The `m` that an op's scalar expression receives: NumPy's names, with NumPy's results, on registers."""

from __future__ import annotations

import math
import typing
from collections.abc import Callable
from typing import Any

from rtensor._engine.compiler import special, transcendental, trigonometric
from rtensor._engine.compiler.ir import NotCompilable, Register, alike, call_by_lane, intrinsic
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.core.dtypes import DType

_INSTRUCTIONS = ("sqrt", "floor", "ceil", "trunc", "rint")
_FUNCTIONS = {
    name: getattr(module, name)
    for module, names in (
        (transcendental, "exp expm1 log log1p power sinh cosh tanh arcsinh arccosh arctanh"),
        (trigonometric, "sin cos tan arcsin arccos arctan arctan2"),
        (special, "erf erfc lgamma digamma polygamma"),
    )
    for name in names.split()
}


def __getattr__(name: str) -> Callable[..., Register]:
    if name.startswith("__"):
        raise AttributeError(name)
    if name in _INSTRUCTIONS:
        return lambda x: intrinsic(name, _floating(x))
    if name in _FUNCTIONS:
        return lambda *operands, **settings: _FUNCTIONS[name](*map(_floating, alike(*operands)), **settings)
    raise NotCompilable(f"there is no compiled code for {name}")


def _floating(x: Register) -> Register:
    if not x.dtype.is_floating:
        raise NotCompilable(f"there is no such instruction for {x.dtype.name}")
    return x


def _kernel(x: Register) -> Kernel:
    return typing.cast(Kernel, x.code)


def cast(x: Register, dtype: DType) -> Register:
    source = x.dtype
    if source is dtype or dtype.is_bool:
        return x if source is dtype else not_equal(x, 0)
    is_signed = not (source.is_unsigned or source.is_bool)
    if source.is_floating and dtype.is_floating:
        return x.convert("fpext" if dtype.size > source.size else "fptrunc", dtype)
    if dtype.is_floating:
        return x.convert("sitofp" if is_signed else "uitofp", dtype)
    if source.is_floating:
        fits: Register = (x > float(dtype.min - 1)) & (x < float(dtype.max + 1))
        return fits.select(required(fits, x), 0).convert("fptoui" if dtype.is_unsigned else "fptosi", dtype)
    if source.is_bool or dtype.size > source.size:
        return x.convert("sext" if is_signed else "zext", dtype)
    return x.convert("trunc" if dtype.size < source.size else "bitcast", dtype)


asarray = cast


def where(condition: Register, yes: Any, no: Any) -> Register:
    return condition.select(yes, no)


def maximum(x: Register, y: Any) -> Register:
    x, y = alike(x, y)
    return where(isnan(y), y, where(y > x, y, x))


def minimum(x: Register, y: Any) -> Register:
    x, y = alike(x, y)
    return where(isnan(y), y, where(y < x, y, x))


def abs(x: Register) -> Register:
    return intrinsic("fabs", x) if x.dtype.is_floating else where(x < 0, -x, x)


def sign(x: Register) -> Register:
    return where(isnan(x), x, cast(x > 0, x.dtype) - cast(x < 0, x.dtype))


def square(x: Register) -> Register:
    return x * x


def required(condition: Register, x: Register) -> Register:
    """`x`, where the condition holds. Otherwise NumPy takes over, and gives the result or the error."""
    _kernel(x).require(condition)
    return x


def _truncated(x: Register, y: Register) -> Register:
    """The quotient of integers. NumPy raises the error for a divisor of 0, and wraps the one overflow."""
    is_defined = y != 0 if x.dtype.is_unsigned else (y != 0) & ((y != -1) | (x != x.dtype.min))
    return required(is_defined, x).quotient(where(is_defined, y, 1))


def fmod(x: Register, y: Register) -> Register:
    if not x.dtype.is_floating:
        return x - _truncated(x, y) * y
    _kernel(x).calls_library = True
    return call_by_lane("fmod", *alike(x, y))


def mod(x: Register, y: Register) -> Register:
    rest = fmod(x, y)
    zero = intrinsic("copysign", 0, y) if x.dtype.is_floating else 0
    return where(rest == 0, zero, where((rest < 0) != (y < 0), rest + y, rest))


def floor_divide(x: Register, y: Register) -> Register:
    """Of integers."""
    return _truncated(x, y) - cast(mod(x, y) != fmod(x, y), x.dtype)


def equal(x: Register, y: Any) -> Register:
    return x == y  # type: ignore[no-any-return]


def not_equal(x: Register, y: Any) -> Register:
    return x != y  # type: ignore[no-any-return]


def logical_not(x: Register) -> Register:
    return ~x


def isnan(x: Register) -> Register:
    return not_equal(x, x)


def isinf(x: Register) -> Register:
    return equal(abs(x), math.inf)


def isfinite(x: Register) -> Register:
    return abs(x) < math.inf
