"""From the values that users write to arrays, by TensorFlow's rules."""

import operator
import reprlib
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import allocating
from rtensor._engine.core.limits import MOST_AXES
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.static import Array

#: The NumPy kinds of the Python values that each kind of dtype accepts.
_ACCEPTS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc", "O": "O"}
_DEFAULT = {"b": dtypes.bool, "f": dtypes.float32, "c": dtypes.complex128, "O": dtypes.string}


class ForeignValue:
    """A value from another language, which has its own rules for becoming an array."""

    __slots__ = ()

    def to_array(self, dtype: DType | None) -> Array:
        """The value as `dtype`, or as its natural dtype. It raises `TypeError` or `ValueError` to refuse."""
        raise NotImplementedError

    def to_feed(self, dtype: DType, rank: int | None) -> Array:
        """The value for a fed tensor of this rank, which matters to a language that has no scalars."""
        return self.to_array(dtype)


@allocating
def to_array(value: Any, dtype: DType | None = None) -> Array:
    """The array for a constant. It may share memory with `value`.

    An array keeps its dtype, or is cast to `dtype`. Python values are int32, float32 or complex128 by default, and
    must fit `dtype` as they are.
    """
    if isinstance(value, ForeignValue):
        return value.to_array(dtype)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if dtype is None and array.dtype.hasobject and array.size:
            return _from_python(array.tolist(), None)
        return cast_array(array, dtype or dtypes.as_dtype(array.dtype))
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"Cannot convert a partially known TensorShape to a Tensor: {value}")
        if dtype is not None and not dtype.is_integer:
            raise TypeError(f"Cannot convert a TensorShape to {dtype.name}, only to integers.")
        return _from_python(value.as_list(), dtype or (None if value.as_list() else dtypes.int32))
    return _from_python(value, dtype)


def cast_array(value: Any, dtype: DType) -> Array:
    """The array for a feed: numbers are cast as NumPy casts them, and text becomes UTF-8 bytes."""
    if isinstance(value, ForeignValue):
        return value.to_array(dtype)
    if dtype is not dtypes.string:
        return np.asarray(value, dtype._numpy)
    items = np.asarray(value, object)  # not NumPy's string types, which drop trailing NULs
    return np.array(list(map(_as_bytes, items.flat)), object).reshape(items.shape)


def _as_bytes(item: Any) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    raise _wrong_type(item, "string")


def _from_python(value: Any, dtype: DType | None) -> Array:
    if dtype is not None and dtype.is_quantized:
        return _from_python(value, dtypes.as_dtype(dtype._numpy[0])).view(dtype._numpy)
    try:
        array = np.array(value)
    except UnicodeDecodeError:  # text among bytes that are not ASCII
        if dtype not in (None, dtypes.string):
            raise _wrong_type(value, dtype.name) from None
        return cast_array(value, dtypes.string)
    except ValueError as error:
        if "maximum number of dimension" in str(error):
            raise ValueError(f"A tensor can have at most {MOST_AXES} axes, but this list is nested deeper.") from None
        raise ValueError(f"Argument must be a dense tensor, but its rows differ: {reprlib.repr(value)}") from None
    if array.dtype.hasobject:
        array = np.array([_plain(item) for item in array.flat]).reshape(array.shape)
    kind = "O" if array.dtype.kind in "SU" else array.dtype.kind
    if dtype is None:
        dtype = _DEFAULT.get(kind) or (dtypes.int32 if _fits(array, dtypes.int32) else dtypes.int64)
    if array.size and kind not in _ACCEPTS[dtype._numpy.kind]:
        raise _wrong_type(value if array.ndim == 0 else array.flat[0].item(), dtype.name)
    if dtype.is_integer and not _fits(array, dtype):
        raise ValueError(f"{reprlib.repr(value)} is out of range for {dtype.name} ({dtype.min} to {dtype.max}).")
    with np.errstate(over="ignore"):
        return cast_array(value if kind == "O" else array, dtype)


def _plain(item: Any) -> Any:
    if item is None:
        raise ValueError("None values not supported.")
    if isinstance(item, int) and not -(2**63) <= item < 2**64:
        return float(item)
    if isinstance(item, Dimension):
        return int(item)
    if not np.isscalar(item):
        raise _wrong_type(item, "a number, a string or a tensor")
    return item


def _fits(integers: Array, dtype: DType) -> bool:
    return integers.size == 0 or bool(dtype.min <= integers.min() and integers.max() <= dtype.max)


def _wrong_type(item: Any, wanted: str) -> TypeError:
    return TypeError(f"Expected {wanted}, got {reprlib.repr(item)} of type '{type(item).__name__}' instead.")


def as_int(value: Any) -> int:
    """An argument such as an axis or a count. A whole float will do: that is how R writes its numbers."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return operator.index(value)


def as_ints(values: Any) -> tuple[int, ...]:
    """An argument that is one integer or several."""
    if isinstance(values, ForeignValue):
        values = values.to_array(dtypes.int64).tolist()
    return tuple(map(as_int, values)) if np.iterable(values) else (as_int(values),)


def one_of(label: str, value: str, *choices: str) -> str:
    """An argument that must be one of a few words."""
    if value not in choices:
        raise ValueError(f"`{label}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def zero_of(dtype: np.dtype[Any]) -> Array:
    """What fills a tensor where nothing else does."""
    return np.array(b"" if dtype.hasobject else 0, dtype)
