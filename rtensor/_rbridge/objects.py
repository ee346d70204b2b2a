"""What R can do with any Python object that it holds."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import itertools
import math
import re
from collections.abc import Iterator, Mapping, MutableMapping, Sized
from types import ModuleType
from typing import Any

import numpy as np

from rtensor._dropin.finder import _FINDER, use_as_tensorflow
from rtensor._engine.core.dtypes import DType, int64
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import TensorLike
from rtensor._rbridge.caller import RError
from rtensor._rbridge.generics import shape_of
from rtensor._rbridge.values import RArray, RList

_ABSENT = object()


def member(owner: Any, name: str) -> tuple[Any, bool]:
    """An attribute, or an entry of a mapping; and whether it is settled, so that R need not ask again."""
    if isinstance(owner, Mapping) and name in owner:
        return owner[name], False
    if isinstance(owner, ModuleType):
        found = _module_member(owner, name)
        return found, callable(found) or isinstance(found, ModuleType | DType)
    found = getattr(owner, name)
    return found, inspect.ismethod(found) and inspect.isfunction(getattr(type(owner), name, None))


def _module_member(owner: ModuleType, name: str) -> Any:
    """In R, `$` also reaches the modules that Python would have to import, as in `tf$examples$tutorials`."""
    try:
        return getattr(owner, name)
    except AttributeError:
        with contextlib.suppress(ModuleNotFoundError):
            if spec := _FINDER.find_spec(re.sub(r"^rtensor\b", "tensorflow", f"{owner.__name__}.{name}"), None):
                return _FINDER.create_module(spec)
        raise


def module(name: str) -> ModuleType:
    """A module of rtensor's, by its own name or by TensorFlow's."""
    if name.partition(".")[0] in ("tensorflow", "tensorflow_estimator"):
        use_as_tensorflow()
    return importlib.import_module(name)


def next_item(iterator: Iterator[Any]) -> tuple[Any, ...]:
    """The next item in a tuple, which is empty at the end."""
    return tuple(itertools.islice(iterator, 1))


def set_member(owner: Any, name: str, value: Any) -> None:
    """R does `a$b$c <- 1` by setting `c`, and then `b` to what it is already, which a read-only `b` must survive."""
    if isinstance(owner, MutableMapping):
        set_item(owner, name, value)
    elif getattr(owner, name, _ABSENT) is not value:
        setattr(owner, name, value)


def item(owner: Any, key: Any) -> Any:
    return owner[_as_key(key)]


def set_item(owner: Any, key: Any, value: Any) -> None:
    if isinstance(key, str) and not hasattr(owner, "__setitem__"):
        set_member(owner, key, value)
        return
    with contextlib.suppress(LookupError):
        if item(owner, key) is value:
            return
    owner[_as_key(key)] = value


def _as_key(key: Any) -> Any:
    return int(key) if isinstance(key, float) and key.is_integer() else key


def length(owner: Any) -> int | None:
    """The number of elements of a tensor or of items in a container; `None` if only a run can tell."""
    if isinstance(owner, TensorLike):
        return shape_of(owner).num_elements()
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


def settled_value(x: TensorLike) -> Array | None:
    """The value of an eager tensor or a constant. Other tensors have none until a run."""
    if isinstance(x, EagerValue):
        return x.numpy()  # type: ignore[no-any-return]
    return x.op._attrs["value"] if x.op.type == "Const" else None


def epochs(history: Any) -> dict[str, Array]:
    """A Keras history as columns of one length. A metric of validation is NaN in the epochs that had none."""
    columns = {"epoch": np.array(history.epoch, np.int32) + 1}
    for name in history.history:
        columns[name] = np.array([logs.get(name, math.nan) for logs in history._logs], np.float64)
    return columns


def are_same(x: Any, y: Any) -> bool:
    if isinstance(x, TensorLike) or isinstance(y, TensorLike):
        return x is y
    return x is y or (type(x) is type(y) and (repr(x) == repr(y) if isinstance(x, TensorShape) else (x == y) is True))


def decimal(integers: RArray | RList) -> list[str]:
    """The digits of each element of an integer64, in R's order."""
    return list(map(str, integers.to_array(int64).ravel("F").tolist()))


def ranks(integers: RArray | RList) -> Any:
    """Doubles that sort as the elements of an integer64 do."""
    return np.unique(integers.to_array(int64).ravel("F"), return_inverse=True)[1].astype(float)


def exit_context(context: Any, failure: BaseException | str | None) -> bool:
    """Leave a `with` block that ended well, in an exception, or in an R error. True if the context swallows that."""
    error = RError(failure) if isinstance(failure, str) else failure
    if error is None:
        return bool(context.__exit__(None, None, None))
    return bool(context.__exit__(type(error), error, error.__traceback__))
