"""Namespaces that offer TensorFlow 1's functions as TensorFlow 2 spells them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from rtensor.core.missing import missing_name


def respelled(function: Callable[..., Any], parameters: str, **defaults: Any) -> Callable[..., Any]:
    """`function` with only these parameters, in this order. `new:old` renames one, and `defaults` replace its own."""
    old_names = {new: old or new for new, _, old in (item.partition(":") for item in parameters.split())}
    declared = inspect.signature(function).parameters
    signature = inspect.Signature([
        declared[old].replace(name=new, default=defaults.get(old, declared[old].default))
        for new, old in old_names.items()
    ])  # fmt: skip

    def call(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        return function(**defaults | {old_names[name]: value for name, value in given.items()})

    call.__name__, call.__qualname__, call.__doc__ = function.__name__, function.__qualname__, function.__doc__
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def namespace(source: ModuleType, dropped: Iterable[str] = (), **changed: Any) -> ModuleType:
    """The `compat.v2` version of a module: its public names without those `dropped`, and with those `changed`."""
    module = ModuleType(source.__name__.replace("rtensor", "rtensor.compat.v2"), source.__doc__)
    kept = {name for name in dir(source) if not name.startswith("_")} - set(dropped)
    vars(module).update({name: getattr(source, name) for name in kept}, **changed)
    vars(module)["__getattr__"] = missing_name(module.__name__)
    return module
