"""Writing what R gets back. `R/results.R` reads it.

A value on the wire is one that reticulate turns into the right R vector by itself, or a tuple whose first item says
what R is to build. Sequences cross as tuples, because reticulate would collapse a list of scalars into a vector.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._rbridge.caller import RError
from rtensor._rbridge.classes import r_classes
from rtensor._rbridge.values import STORAGE, RArray, Unnamed

_STORAGE_FOR = {dtype._numpy: STORAGE[dtype._r_type] for dtype in dtypes.TABLE if dtype is not dtypes.string}
#: These have values that their R type lacks.
_WIDE = frozenset(map(np.dtype, (np.int32, np.int64, np.uint64)))
_NA_INTEGER = -(2**31)
_LAST_EXACT = 2**53
_NA_INTEGER64 = -(2**63)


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
    if isinstance(value, Tensor):
        value._awaits_dtype = False  # the program may now feed it, or take a gradient with respect to it
    kind: type = type(value)
    return "handle", _Box(value), r_classes(kind), callable(value)


def _integer(value: int) -> Any:
    if abs(value) < -_NA_INTEGER:
        return int(value)
    return float(value) if abs(value) <= _LAST_EXACT else _large_integers(np.array(value), value, value)


def _array(array: Array) -> Any:
    storage = _STORAGE_FOR.get(array.dtype)
    if storage is None:
        return _objects(array) if array.dtype.kind in "OSUT" else _handle(array)
    lowest, highest = (int(array.min()), int(array.max())) if array.dtype in _WIDE and array.size else (0, 0)
    if max(-lowest, highest) > _LAST_EXACT:
        return _large_integers(array, lowest, highest)
    if lowest == _NA_INTEGER:
        storage = np.float64
    stored: Array = array.astype(storage, order="F", copy=False)
    if storage is np.int32:  # on Windows that is C's long, of which reticulate makes doubles
        stored = stored.view(np.intc)
    return stored if array.ndim else stored.item()


def _large_integers(array: Array, lowest: int, highest: int) -> Any:
    """An integer64; or past the range of that, doubles if they are exact."""
    if lowest > _NA_INTEGER64 and highest < -_NA_INTEGER64:
        return "integer64", array.astype(np.int64).ravel("F").view(np.float64), array.shape
    if any(float(item) != item for item in array.ravel().tolist()):
        raise OverflowError(
            f"No type of R's holds these integers, which reach {max(lowest, highest, key=abs)}. "
            "Fetch tf$bitcast(x, tf$int64) for their bits, or tf$cast(x, tf$float64) to round them."
        )
    return _array(array.astype(np.float64))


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
        return "named tuple", _list(items, list(items._fields)), _handle(type(items)), str(id(type(items)))
    if isinstance(items, list) and items and _is_uniform(items):
        return "vector", _list(items)
    return _list(items)


def _is_uniform(items: list[Any]) -> bool:
    """Whether these are Python's own scalars of one type, such as known sizes. A run never gives such a list."""
    kind = type(items[0])
    if kind not in (bool, int, float, str) or any(type(item) is not kind for item in items):
        return False
    return kind is not int or max(map(abs, items)) <= _LAST_EXACT


def _dict(entries: dict[Any, Any]) -> Any:
    if all(isinstance(key, str) for key in entries):
        return _list(entries.values(), ["" if isinstance(key, Unnamed) else key for key in entries] or None)
    return "dict", _list(entries), _list(entries.values())
