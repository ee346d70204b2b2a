"""NumPy 1.18's functions. Those that NumPy still has differ only where today's raise an error, or give a tuple."""

import functools
import math as math
import warnings as warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

# A program may put its own wrapper of one of ours in NumPy, so today's are looked up just once.
_array, _asarray, _fromstring, _linspace, _reshape = np.array, np.asarray, np.fromstring, np.linspace, np.reshape
_asanyarray = np.asanyarray

NINF = -np.inf

sctypes = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}


class _Casts:
    def __getitem__(self, dtype: Any) -> Callable[[Any], Any]:
        return lambda value: np.asarray(value).astype(dtype)


cast = _Casts()


def _taking_ragged_rows(convert: Callable[..., Any], value: Any, dtype: Any, *more: Any, **options: Any) -> Any:
    """Rows of different lengths made an array of objects, and integers wrapped to fit a narrow dtype."""
    try:
        return convert(value, dtype, *more, **options)
    except OverflowError:
        return convert(convert(value, np.int64).astype(dtype), dtype, *more, **options)
    except ValueError as error:
        if dtype is not None or "inhomogeneous" not in str(error):
            raise
    try:
        return convert(value, object, *more, **options)
    except ValueError:  # NumPy's own attempt fails if the rows agree in their first size only
        return np.fromiter(value, object)


def array(object: Any, dtype: Any = None, copy: Any = True, **options: Any) -> Any:
    """`copy=False` meant to copy only if need be."""
    return _taking_ragged_rows(_array, object, dtype, copy=copy or None, **options)


def asarray(a: Any, dtype: Any = None, order: Any = None, **options: Any) -> Any:
    return _taking_ragged_rows(_asarray, a, dtype, order, **options)


def asanyarray(a: Any, dtype: Any = None, order: Any = None, **options: Any) -> Any:
    return _taking_ragged_rows(_asanyarray, a, dtype, order, **options)


def _with_ragged_rows(function: Callable[..., Any], skipped: int = 0) -> Callable[..., Any]:
    """Its arguments after the first `skipped` may be lists of rows of different lengths."""

    def as_array(value: Any) -> Any:
        return asarray(value) if isinstance(value, list | tuple) else value

    @functools.wraps(function)
    def tolerant(*arguments: Any, **options: Any) -> Any:
        arrays = map(as_array, arguments[skipped:])
        return function(*arguments[:skipped], *arrays, **{name: as_array(value) for name, value in options.items()})

    return tolerant


shape, unique = _with_ragged_rows(np.shape), _with_ragged_rows(np.unique)
save, savez, savez_compressed = (_with_ragged_rows(write, 1) for write in (np.save, np.savez, np.savez_compressed))


def itemset(values: Any, *arguments: Any) -> None:
    """One integer counts through all elements."""
    *index, value = arguments
    place = index[0] if len(index) == 1 else tuple(index) or 0
    (values if isinstance(place, tuple) else values.flat)[place] = value


def newbyteorder(values: Any, new_order: Any = "S") -> Any:
    return values.view(values.dtype.newbyteorder(new_order))


def ptp(values: Any, *more: Any, **options: Any) -> Any:
    return np.ptp(values, *more, **options)


def asfarray(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def asscalar(a: Any) -> Any:
    return a.item()


def fromstring(string: str | bytes, dtype: Any = float, count: int = -1, sep: str = "", **options: Any) -> Any:
    if sep:
        return _fromstring(string, dtype, count, sep=sep, **options)
    return np.frombuffer(string.encode() if isinstance(string, str) else string, dtype, count).copy()


def in1d(ar1: Any, ar2: Any, *more: Any, **options: Any) -> Any:
    return np.isin(ar1, ar2, *more, **options).ravel()


def issubsctype(arg1: Any, arg2: Any) -> bool:
    return bool(np.issubdtype(*(item.dtype if isinstance(item, np.ndarray) else item for item in (arg1, arg2))))


def linspace(start: Any, stop: Any, num: Any = 50, *more: Any, **options: Any) -> Any:
    return _linspace(start, stop, int(num), *more, **options)


def reshape(a: Any, *more: Any, **options: Any) -> Any:
    shape = [options.pop("newshape")] if "newshape" in options else []
    return _reshape(a, *shape, *more, **options)


def _taking_no_shape(make: Callable[..., Any]) -> Callable[..., Any]:
    """A shape of None was that of a scalar."""

    @functools.wraps(make)
    def made(shape: Any, *more: Any, **options: Any) -> Any:
        return make(() if shape is None else shape, *more, **options)

    return made


empty, full = _taking_no_shape(np.empty), _taking_no_shape(np.full)
ones, zeros = _taking_no_shape(np.ones), _taking_no_shape(np.zeros)


def _taking_iterables(join: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(join)
    def joined(*arguments: Any, **options: Any) -> Any:
        if arguments and isinstance(arguments[0], Iterable) and not hasattr(arguments[0], "__getitem__"):
            arguments = (list(arguments[0]), *arguments[1:])
        return join(*arguments, **options)

    return joined


hstack, stack, vstack = _taking_iterables(np.hstack), _taking_iterables(np.stack), _taking_iterables(np.vstack)


def _giving_lists(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def listed(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        return list(result) if isinstance(result, tuple) else result

    return listed


broadcast_arrays = _giving_lists(np.broadcast_arrays)
gradient, meshgrid = _giving_lists(np.gradient), _giving_lists(np.meshgrid)
