"""One function under the parameters that another of TensorFlow's namespaces gives it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def respelled(function: Callable[..., Any], parameters: str, **defaults: Any) -> Callable[..., Any]:
    """`function` with only these parameters, in this order. `new:old` renames one. `defaults` replace its own."""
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
