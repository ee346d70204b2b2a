"""What R can do with any Python object that it holds."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sized
from types import ModuleType
from typing import Any

import numpy as np

from rtensor._rbridge.caller import RError
from rtensor._rbridge.values import RDouble, RInteger, RList
from rtensor.core.dtypes import DType
from rtensor.core.shape import Dimension, TensorShape
from rtensor.core.tensor import TensorLike

#: Parameters that take one number per axis. R cannot tell a number from a vector of one, so these get the vector.
_PER_AXIS = frozenset({"shape", "dims", "multiples", "perm"})
#: These are per axis too, in a function that has a `begin`.
_BOUNDS = frozenset({"begin", "end", "size", "strides"})
_NUMBERS = frozenset({RDouble, RInteger})


def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if _NUMBERS.isdisjoint(map(type, (*args, *kwargs.values()))):
        return function(*args, **kwargs)
    per_axis = _per_axis_parameters(function)

    def adapted(key: int | str, value: Any) -> Any:
        return RList([value]) if key in per_axis and type(value) in _NUMBERS else value

    return function(*map(adapted, range(len(args)), args), **{key: adapted(key, kwargs[key]) for key in kwargs})


def _per_axis_parameters(function: Callable[..., Any]) -> frozenset[int | str]:
    """Their names and their positions."""
    is_shared = inspect.isclass(function) or (inspect.isfunction(function) and function.__closure__ is None)
    return _remembered(function) if is_shared else _from_signature(function)  # a cache would keep a session alive


def _from_signature(function: Callable[..., Any]) -> frozenset[int | str]:
    try:
        names = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return frozenset()
    wanted = _PER_AXIS | _BOUNDS if "begin" in names else _PER_AXIS
    return frozenset(key for position, name in enumerate(names) if name in wanted for key in (position, name))


_remembered = functools.lru_cache(1024)(_from_signature)


def member(owner: Any, name: str) -> tuple[Any, bool]:
    """An attribute, or an entry of a mapping; and whether it is settled, so that R need not ask again."""
    if isinstance(owner, Mapping) and name in owner:
        return owner[name], False
    found = getattr(owner, name)
    if isinstance(owner, ModuleType):
        return found, callable(found) or isinstance(found, ModuleType | DType)
    return found, inspect.ismethod(found) and inspect.isfunction(getattr(type(owner), name, None))


def item(owner: Any, key: Any) -> Any:
    return owner[_as_key(key)]


def set_item(owner: Any, key: Any, value: Any) -> None:
    owner[_as_key(key)] = value


def _as_key(key: Any) -> Any:
    return int(key) if isinstance(key, float) and key.is_integer() else key


def length(owner: Any) -> int | None:
    """The number of elements of a tensor or of items in a container; `None` if only a run can tell."""
    if isinstance(owner, TensorLike):
        return owner._as_graph_element().shape.num_elements()
    if isinstance(owner, TensorShape):
        return owner.rank
    return len(owner) if isinstance(owner, Sized) else 1


def value(owner: Any) -> Any:
    """The numbers in an object that has them now, such as a shape. NaN stands for an unknown size."""
    if isinstance(owner, Dimension):
        return math.nan if owner.value is None else owner.value
    if isinstance(owner, TensorShape):
        return np.array([value(size) for size in owner], np.float64)
    array = np.asarray(owner)
    if array.dtype.hasobject and not hasattr(owner, "__array__"):
        raise TypeError(f"A {type(owner).__name__} has no value as an R vector.")
    return array


def exit_context(context: Any, failure: BaseException | str | None) -> bool:
    """Leave a `with` block that ended well, in an exception, or in an R error. True if the context swallows that."""
    error = RError(failure) if isinstance(failure, str) else failure
    if error is None:
        return bool(context.__exit__(None, None, None))
    return bool(context.__exit__(type(error), error, error.__traceback__))
