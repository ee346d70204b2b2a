"""Namespaces that offer TensorFlow 1's functions as TensorFlow 2 spells them."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.missing import missing_name
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import counting, dependencies


def namespace(source: ModuleType, dropped: Iterable[str] = (), **changed: Any) -> ModuleType:
    """The `compat.v2` version of a module: its public names without those `dropped`, and with those `changed`."""
    module = ModuleType(source.__name__.replace("rtensor", "rtensor.compat.v2"), source.__doc__)
    kept = {name for name in dir(source) if not name.startswith("_")} - set(dropped)
    vars(module).update({name: getattr(source, name) for name in kept}, **changed)
    vars(module)["__getattr__"] = missing_name(module.__name__)
    return module


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in `arr`, or the sum of its `weights`."""
    return dependencies.identity(counting.bincount(arr, weights, minlength, maxlength, dtype), name)
