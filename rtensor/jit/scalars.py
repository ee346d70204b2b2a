"""Tracing an op's scalar expression into lines of Numba source.

Numba promotes as C does, so that `1 - a * a` would widen a float32 and a sum of int32 would not wrap. Here every
literal takes its operand's dtype, and every line keeps the dtype that the op has.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

from rtensor.core import dtypes
from rtensor.core.dtypes import DType

COMPILED_DTYPES = dtypes.INTEGER | {dtypes.bool, dtypes.float32, dtypes.float64}

_EXACT = ("sqrt", "floor", "ceil", "trunc", "rint")
#: Numba calls the C library for these, an element at a time, where NumPy has vector code.
_COSTLY = (
    *("exp", "expm1", "log", "log1p", "power", "mod", "fmod", "sin", "cos", "tan", "sinh", "cosh", "tanh"),
    *("arcsin", "arccos", "arctan", "arctan2", "arcsinh", "arccosh", "arctanh"),
)


class NotCompilable(Exception):
    """This expression stays with NumPy."""


def _infix(symbol: str) -> tuple[Callable[[Scalar, Any], Scalar], Callable[[Scalar, Any], Scalar]]:
    return lambda x, y: x.tracer.arithmetic(symbol, x, y), lambda y, x: y.tracer.arithmetic(symbol, x, y)


def _comparison(symbol: str) -> Callable[[Scalar, Any], Scalar]:
    return lambda x, y: x.tracer.line(f"{{}} {symbol} {{}}", x, y, dtype=dtypes.bool)


class Scalar:
    """One element, held in the variable `name` of the generated function."""

    def __init__(self, tracer: Tracer, name: str, dtype: DType) -> None:
        self.tracer = tracer
        self.name = name
        self.dtype = dtype

    __add__, __radd__ = _infix("+")
    __sub__, __rsub__ = _infix("-")
    __mul__, __rmul__ = _infix("*")
    __truediv__, __rtruediv__ = _infix("/")
    __and__, __rand__ = _infix("&")
    __or__, __ror__ = _infix("|")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))  # type: ignore[assignment]

    def __neg__(self) -> Scalar:
        return self.tracer.line("-{}", self) if self.dtype.is_floating else 0 - self


class Tracer:
    """The `m` of scalar expressions: NumPy's names, on `Scalar`s. It collects lines of source."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 1
        self.is_costly = False
        self._numbers = itertools.count()

    def write(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def bind(self, expression: str, dtype: DType) -> Scalar:
        if dtype not in COMPILED_DTYPES:
            raise NotCompilable
        scalar = Scalar(self, self.fresh("t"), dtype)
        self.write(f"{scalar.name} = {expression}")
        return scalar

    def line(self, template: str, *operands: Any, dtype: DType | None = None) -> Scalar:
        """A new scalar from a template of source. Literals take the dtype of the first scalar."""
        common = next(x.dtype for x in operands if isinstance(x, Scalar))
        return self.bind(template.format(*(spell(x, common) for x in operands)), dtype or common)

    def arithmetic(self, symbol: str, x: Any, y: Any) -> Scalar:
        dtype = (x if isinstance(x, Scalar) else y).dtype
        if not dtype.is_integer:
            return self.line(f"{{}} {symbol} {{}}", x, y)
        if symbol == "/":
            raise NotCompilable  # it can fail, and a loop cannot
        return self.line(f"{dtype.name}(uint64({{}}) {symbol} uint64({{}}))", x, y)  # signed overflow is undefined

    def accumulate(self, total: Scalar, term: Scalar) -> Scalar:
        return self.line("add_in_any_order({}, {})", total, term) if total.dtype.is_floating else total + term

    def cast(self, x: Scalar, dtype: DType) -> Scalar:
        if x.dtype.is_floating and dtype.is_integer:
            raise NotCompilable  # out of range, LLVM may give anything
        if x.dtype is dtype:
            return x
        return (
            self.line("{} != {}", x, 0, dtype=dtype) if dtype.is_bool else self.bind(f"{dtype.name}({x.name})", dtype)
        )

    def where(self, condition: Scalar, yes: Any, no: Any) -> Scalar:
        return self.line(f"select({condition.name}, {{}}, {{}})", yes, no)

    def maximum(self, x: Scalar, y: Any) -> Scalar:
        return self.where((x > y) | self.isnan(x), x, y)

    def minimum(self, x: Scalar, y: Any) -> Scalar:
        return self.where((x < y) | self.isnan(x), x, y)

    def abs(self, x: Scalar) -> Scalar:
        return self.line("abs({})", x) if x.dtype.is_floating else self.where(x < 0, -x, x)

    def sign(self, x: Scalar) -> Scalar:
        return self.where(self.isnan(x), x, self.cast(x > 0, x.dtype) - self.cast(x < 0, x.dtype))

    def square(self, x: Scalar) -> Scalar:
        return x * x

    def equal(self, x: Scalar, y: Any) -> Scalar:
        return x == y  # type: ignore[no-any-return]

    def not_equal(self, x: Scalar, y: Any) -> Scalar:
        return x != y  # type: ignore[no-any-return]

    def logical_not(self, x: Scalar) -> Scalar:
        return self.line("not {}", x)

    def isnan(self, x: Scalar) -> Scalar:
        return self.not_equal(x, x)

    def isinf(self, x: Scalar) -> Scalar:
        return self.equal(self.abs(x), math.inf)

    def isfinite(self, x: Scalar) -> Scalar:
        return self.abs(x) < math.inf

    def __getattr__(self, name: str) -> Callable[..., Scalar]:
        def call(*operands: Any) -> Scalar:
            result = self.line(f"np.{name}({', '.join(['{}'] * len(operands))})", *operands)
            if name not in _EXACT + _COSTLY or not result.dtype.is_floating:
                raise NotCompilable
            self.is_costly |= name in _COSTLY
            return result

        return call


def spell(operand: Any, dtype: DType) -> str:
    """A scalar or a literal, as source."""
    if isinstance(operand, Scalar):
        return operand.name
    if dtype.is_bool:
        return repr(bool(operand))
    return f"{dtype.name}({float(operand) if dtype.is_floating else int(operand)})"
