"""Writing what R gets back. `R/results.R` reads it.

A value on the wire is one that reticulate turns into the right R vector by itself, or a tuple whose first item says
what R is to build. Sequences cross as tuples, because reticulate would collapse a list of scalars into a vector.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._rbridge.caller import RError
from rtensor._rbridge.classes import r_classes
from rtensor._rbridge.values import STORAGE, RArray, Unnamed
from rtensor.core import dtypes
from rtensor.core.static import Array

_STORAGE_FOR = {dtype._numpy: STORAGE[dtype._r_type] for dtype in dtypes.TABLE if dtype is not dtypes.string}
#: These have values that their R type lacks.
_WIDE = frozenset(map(np.dtype, (np.int32, np.int64, np.uint64)))
_NA_INTEGER = -(2**31)
_LAST_EXACT = 2**53
_ROUNDED = "A 64-bit integer beyond 2^53 was rounded to the nearest double."


class _Box:
    """Keeps reticulate from converting `content`, so that R can take a reference to it."""

    __slots__ = ("content",)

    def __init__(self, content: Any) -> None:
        self.content = content


def write(value: Any) -> Any:
    if value is None or type(value) is bool:
        return value
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.ndarray | np.generic | RArray):
        return _array(np.asarray(value))
    if isinstance(value, list | tuple | set | frozenset):
        return _sequence(value)
    if isinstance(value, dict):
        return _dict(value)
    if isinstance(value, str | bytes | bytearray):
        return _string(value)
    if isinstance(value, int):
        return _integer(value)
    if isinstance(value, float | complex):
        return float(value) if isinstance(value, float) else complex(value)
    if type(value).__name__ == "FlagHolder":  # the absl of TensorFlow's day gave nothing, and Rscript would print this
        return None
    return _handle(value)


def write_error(error: Exception) -> Any:
    if isinstance(error, RError) and error.condition is not None:
        return "condition", error.condition
    names = [kind.__name__ for kind in type(error).__mro__ if kind not in Exception.__mro__]
    classes = [name for name in names if not name.startswith("_")] or ["Exception"]
    message = error.args[0] if isinstance(error, KeyError) and error.args else error
    return "error", classes, f"{classes[0]}: {message}", _handle(error)


def _handle(value: Any) -> Any:
    kind: type = type(value)
    return "handle", _Box(value), r_classes(kind), callable(value)


def _integer(value: int) -> Any:
    if abs(value) < -_NA_INTEGER:
        return int(value)
    return float(value) if abs(value) <= _LAST_EXACT else ("warning", _ROUNDED, float(value))


def _array(array: Array) -> Any:
    storage = _STORAGE_FOR.get(array.dtype)
    if storage is None:
        return _objects(array) if array.dtype.kind in "OSUT" else _handle(array)
    lowest, highest = (int(array.min()), int(array.max())) if array.dtype in _WIDE and array.size else (0, 0)
    if lowest == _NA_INTEGER:
        storage = np.float64
    stored: Array = array.astype(storage, order="F", copy=False)
    wire = stored if array.ndim else stored.item()
    return wire if max(-lowest, highest) <= _LAST_EXACT else ("warning", _ROUNDED, wire)


def _objects(array: Array) -> Any:
    if not array.ndim:
        return write(array.item())
    items = array.ravel(order="F").tolist()
    if not all(isinstance(item, str | bytes) for item in items):
        return "array", _list(items), array.shape
    texts = list(map(_string, items))
    if all(isinstance(text, str) for text in texts):
        return "array", np.array(texts, object), array.shape
    return "array", ("list", tuple(bytearray(_as_bytes(item)) for item in items), None), array.shape


def _as_bytes(text: str | bytes | bytearray) -> bytes | bytearray:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text


def _string(text: str | bytes | bytearray) -> str | bytearray:
    """Text if R's strings can hold it, and otherwise a raw vector."""
    data = _as_bytes(text)
    try:
        return bytearray(data) if 0 in data else data.decode()
    except UnicodeDecodeError:
        return bytearray(data)


def _list(items: Any, names: list[str] | None = None) -> Any:
    return "list", tuple(map(write, items)), names


def _sequence(items: Any) -> Any:
    if hasattr(items, "_fields"):
        return "named tuple", _list(items, list(items._fields)), _handle(type(items))
    if isinstance(items, list) and items and _is_uniform(items):
        return "vector", _list(items)
    return _list(items)


def _is_uniform(items: list[Any]) -> bool:
    """Whether these are Python's own scalars of one type, such as known sizes. A run never gives such a list."""
    kind = type(items[0])
    return kind in (bool, int, float, str) and all(type(item) is kind for item in items)


def _dict(entries: dict[Any, Any]) -> Any:
    if all(isinstance(key, str) for key in entries):
        return _list(entries.values(), ["" if isinstance(key, Unnamed) else key for key in entries] or None)
    return "dict", _list(entries), _list(entries.values())
