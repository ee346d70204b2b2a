"""The built-in names of translated code."""

import builtins
import decimal
import functools
import importlib
import math
import operator
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from rtensor._engine.core.shape import Dimension


def _is_integral(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biu"
    return isinstance(value, int | Dimension)


def _quotient(x: Any, y: Any, floor: Callable[[Any, Any], Any], true: Callable[[Any, Any], Any]) -> Any:
    for owner, method, other in ((x, "__div__", y), (y, "__rdiv__", x)):
        if hasattr(type(owner), method) and (result := getattr(owner, method)(other)) is not NotImplemented:
            return result
    is_numpy = isinstance(x, np.ndarray | np.generic) or isinstance(y, np.ndarray | np.generic)
    operands = (np.asarray(item) if is_numpy and isinstance(item, list | tuple) else item for item in (x, y))
    return floor(x, y) if all(map(_is_integral, operands)) else true(x, y)


def divide(x: Any, y: Any) -> Any:
    """Integers round down, in arrays and tensors too."""
    return _quotient(x, y, operator.floordiv, operator.truediv)


def divide_in_place(x: Any, y: Any) -> Any:
    if hasattr(type(x), "__idiv__"):
        return x.__idiv__(y)
    return _quotient(x, y, operator.ifloordiv, operator.itruediv)


class _Dividend:
    def __init__(self, value: Any) -> None:
        self._value = value

    def __itruediv__(self, divisor: Any) -> Any:
        return divide_in_place(self._value, divisor)


def dividends_of(owner: Any) -> Any:
    """Stands for `owner` in `owner.name /= y` and `owner[key] /= y`."""
    return _Dividends(owner)


class _Dividends:
    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> _Dividend:
        return _Dividend(getattr(_owner(self), name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_owner(self), name, value)

    def __getitem__(self, key: Any) -> _Dividend:
        return _Dividend(_owner(self)[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        _owner(self)[key] = value


def _owner(dividends: _Dividends) -> Any:
    return object.__getattribute__(dividends, "owner")


def as_text(value: Any) -> Any:
    """Bytes were strings, and showed no `b''`."""
    if type(value) is tuple:
        return tuple(map(as_text, value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _print(*values: Any, **options: Any) -> None:
    """NumPy's scalars in a list showed no types."""
    legacy = np.get_printoptions()["legacy"] or "1.25"
    with np.printoptions(legacy=legacy):
        print(*as_text(values), **options)


def _round(number: Any, ndigits: int = 0) -> float:
    """A half went away from zero."""
    if not math.isfinite(number):
        return float(number)
    exact = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)
    return float(exact.quantize(decimal.Decimal(float(number)), decimal.Decimal(1).scaleb(-int(ndigits))))


def _reload(module: ModuleType) -> ModuleType:
    """Scripts reload `sys` in order to set the default encoding to UTF-8, which it now is."""
    if module is not sys:
        return importlib.reload(module)
    vars(sys)["setdefaultencoding"] = lambda encoding: None
    return sys


class _Builtins(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        """One that a program has added since."""
        return vars(builtins)[name]


BUILTINS = _Builtins(
    vars(builtins),
    __as_text__=as_text,
    __divide__=divide,
    __divide_in_place__=divide_in_place,
    __dividends_of__=dividends_of,
    cmp=lambda x, y: int(x > y) - int(x < y),
    file=open,
    intern=sys.intern,
    print=_print,
    reduce=functools.reduce,
    reload=_reload,
    round=_round,
    xrange=range,
)
