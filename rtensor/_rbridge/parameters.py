"""Fitting R's numbers to the parameters of a function.

R writes `3` for a float, for an integer, and for a shape with one axis. The parameter's name and annotation say which.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import TensorLike
from rtensor._rbridge import keras_arguments
from rtensor._rbridge.values import RArray, RDouble, RInteger, RList

#: Parameters that take one number per axis.
_PER_AXIS = frozenset({"shape", "dims", "multiples", "perm"})
#: These are per axis too, in a function that has a `begin`.
_BOUNDS = frozenset({"begin", "end", "size", "strides"})
#: Other functions take one `axis` or several, but these take only a vector.
_TAKE_SEVERAL_AXES = frozenset({"reverse", "reverse_v2"})
_INTEGER_ANNOTATIONS = (int, int | None, "int", "int | None")
_NUMBERS = frozenset({RDouble, RInteger})
_NUMERIC = _NUMBERS | {RArray, RList}
#: These take bytes, which reach R as text if they happen to be text.
_PARSERS = frozenset({"FromString", "MergeFromString", "ParseFromString"})

_Adapter = Callable[[Any], Any]


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if keras_arguments.is_keras(function):
        args, kwargs = keras_arguments.adapted(function, args, kwargs)
    kinds = {*map(type, args), *map(type, kwargs.values())}
    if str in kinds and getattr(function, "__name__", None) in _PARSERS:
        return function(*(arg.encode() if isinstance(arg, str) else arg for arg in args), **kwargs)
    if kinds.isdisjoint(_NUMERIC if inspect.isfunction(function) else _NUMBERS):
        return function(*args, **kwargs)
    adapters = dict(_adapters(function))
    if isinstance(logits := kwargs.get("logits"), TensorLike):
        adapters.setdefault("labels", lambda labels: labels.to_array(logits.dtype.base_dtype))

    def adapted(key: int | str, value: Any) -> Any:
        return adapters[key](value) if key in adapters and type(value) in _NUMERIC else value

    return function(*map(adapted, range(len(args)), args), **{key: adapted(key, kwargs[key]) for key in kwargs})


def _adapters(function: Callable[..., Any]) -> Mapping[int | str, _Adapter]:
    """For each parameter that needs one, under its name and under its position."""
    is_shared = inspect.isclass(function) or (inspect.isfunction(function) and function.__closure__ is None)
    return _remembered(function) if is_shared else _from_signature(function)  # a cache would keep a session alive


def _from_signature(function: Callable[..., Any]) -> Mapping[int | str, _Adapter]:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}
    per_axis = _PER_AXIS | _BOUNDS if "begin" in parameters else _PER_AXIS
    title = getattr(function, "__name__", "")
    if title in _TAKE_SEVERAL_AXES:
        per_axis |= {"axis"}
    adapters: dict[int | str, _Adapter] = {}
    for position, (name, parameter) in enumerate(parameters.items()):
        if name in per_axis:
            adapters[position] = adapters[name] = _one_axis
        elif name == "ids" or (name == "labels" and title.startswith("sparse_")):
            adapters[position] = adapters[name] = _indices
        elif parameter.annotation in _INTEGER_ANNOTATIONS or (title, name) == ("DEFINE_integer", "default"):
            adapters[position] = adapters[name] = functools.partial(_integer, name)
    return adapters


_remembered = functools.lru_cache(1024)(_from_signature)


def _one_axis(value: Any) -> Any:
    return RList([value]) if type(value) in _NUMBERS else value


def _indices(value: Any) -> Any:
    array = value.to_array(None)
    return value.to_array(dtypes.int32) if array.dtype.kind == "f" else array


def _integer(name: str, value: Any) -> Any:
    if type(value) not in _NUMBERS:
        return value
    if not float(value).is_integer():
        raise TypeError(f"`{name}` must be a whole number, not {value}.")
    return int(value)
