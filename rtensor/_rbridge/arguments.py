"""Reading what R sends. `src/arguments.c` and `R/arguments.R` write it.

A value on the wire is `None`, a scalar, a double or integer array, a short double vector as a list of floats, a Python
object that R holds, or a list whose first item names one of the `_READERS`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import rtensor
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.core.values import ForeignValue
from rtensor._rbridge import caller, results
from rtensor._rbridge.values import RArray, RDouble, RInteger, RList, RRaw, RTuple, Unnamed

#: Up to this length a vector is also a Python list, as functions expect of shapes, axes and strides.
_SHORT = 64
_VALUES = (ForeignValue, str, bool)
_R_TYPES = {np.dtype(np.float64): "double", np.dtype(np.int32): "integer"}


def read_call(wires: list[Any], names: list[str]) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the named arguments of a call."""
    positional, named = [], {}
    for index, wire in enumerate(wires):
        name = names[index] if names else ""
        try:
            value = read(wire)
        except _UnusableValueError as error:
            raise TypeError(f"Cannot use {f'`{name}`' if name else 'an argument'}: {error}") from None
        if not name:
            positional.append(value)
        elif name in named:
            raise TypeError(f"The argument `{name}` is given twice.")
        else:
            named[name] = value
    return positional, named


def read(wire: Any) -> Any:
    if type(wire) is not list:
        return _from_r(wire)
    return RList(map(RDouble, wire)) if type(wire[0]) is float else _READERS[wire[0]](*wire[1:])


def _from_r(value: Any) -> Any:
    """A value as reticulate converted it, made to follow our rules from here on."""
    kind = type(value)
    if kind is float:
        return RDouble(value)
    if kind is int and -(2**31) <= value < 2**31:
        return RInteger(value)
    if kind is np.ndarray and value.dtype in _R_TYPES:
        return RArray(value, _R_TYPES[value.dtype], has_dim=True)
    return value


def _array(r_type: str, data: Array, has_dim: bool) -> RArray:
    if r_type == "integer64":
        data = data.view(np.int64)
    elif r_type == "raw":
        data = data.view(np.uint8)
    return RArray(data if has_dim or data.size != 1 else data.reshape(()), r_type, has_dim)


def _vector(r_type: str, data: Array, has_dim: bool) -> Any:
    array = _array(r_type, data, has_dim)
    if not array.data.ndim:
        return array.plain()
    is_listed = not has_dim and data.size and (data.size <= _SHORT or r_type == "character")
    return RList(array) if is_listed else array


def _byte_strings(items: list[bytearray], sizes: list[int]) -> RArray:
    return RArray(np.array(list(map(bytes, items)), object).reshape(sizes, order="F"), "character", has_dim=True)


def _sequence(kind: type, items: list[Any]) -> Any:
    """A list or a tuple, which converts by R's rules if it holds nothing but values."""
    if all(isinstance(item, _VALUES) for item in items):
        return RList(items) if kind is list else RTuple(items)
    return kind(items)


def _tuple(wires: list[Any], named_type: Any) -> Any:
    items = list(map(read, wires))
    return _sequence(tuple, items) if named_type is None else named_type(*items)


def _dict(keys: list[Any], wires: list[Any]) -> dict[Any, Any]:
    entries: dict[Any, Any] = {}
    for key, wire in zip(map(read, keys), wires, strict=True):
        if type(key) is str and not key:
            key = Unnamed(f"[[{len(entries) + 1}]]")
        if key in entries:
            raise _UnusableValueError(f"it has two entries for {key!r}.")
        try:
            entries[key] = _fed(wire) if _names_tensor(key) else read(wire)
        except _UnusableValueError as error:
            raise _UnusableValueError(f"in the entry for {key!r}, {error}") from None
    return entries


def _names_tensor(key: Any) -> bool:
    return isinstance(key, TensorLike) or (isinstance(key, str) and key.rpartition(":")[2].isdigit() and ":" in key)


def _fed(wire: Any) -> Any:
    """A value that is bound for a tensor, so that it need not pass for a list, a string or a Boolean."""
    if type(wire) is bool:
        return RArray(np.array(wire, np.int32), "logical")
    if type(wire) is str:
        return RArray(np.array(wire, object), "character")
    if type(wire) is list and type(wire[0]) is float:
        return RArray(np.array(wire), "double")
    if type(wire) is list and wire[0] == "vector":
        return _array(*wire[1:])
    return read(wire)


def _container(built: Any) -> Any:
    """A dictionary or a tuple from reticulate's functions of those names, which hide ours if it is attached last."""
    if isinstance(built, dict):
        return {key: _container(value) for key, value in built.items()}
    if type(built) in (list, tuple):
        return _sequence(type(built), list(map(_container, built)))
    return _from_r(built)


class RFunction:
    """An R function. `relay` is its R-side wrapper, which speaks the wire forms."""

    def __init__(self, relay: Callable[[Any, Any], Any]) -> None:
        self._relay = relay

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        caller.require_r_thread()
        wire = self._relay(results.write(args), results.write(kwargs))
        caller.forget_origin()
        return wire if type(wire) is str else _fed(wire)


class _UnusableValueError(TypeError):
    """An R value that has no counterpart in Python."""


def _refuse(reason: str) -> None:
    raise _UnusableValueError(reason)


def _fail(message: str, condition: Any) -> None:
    raise caller.RError(message, condition)


def _interrupt() -> None:
    raise KeyboardInterrupt


_READERS: dict[str, Callable[..., Any]] = {
    "vector": _vector,
    "raw": RRaw,
    "byte strings": _byte_strings,
    "list": lambda wires: _sequence(list, list(map(read, wires))),
    "tuple": _tuple,
    "dict": _dict,
    "slice": lambda *bounds: slice(*map(read, bounds)),
    "root": lambda: rtensor,
    "ellipsis": lambda: ...,
    "function": RFunction,
    "python": lambda value: value,
    "container": _container,
    "refusal": _refuse,
    "error": _fail,
    "interrupt": _interrupt,
}
