"""One function under the parameters that another of TensorFlow's namespaces gives it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def respelled(function: Callable[..., Any], parameters: str, **defaults: Any) -> Callable[..., Any]:
    """`function` with only these parameters, in this order. `defaults` replace its own.

    `new:old` renames one. The old name still works as a keyword, and so do the names after a `|`.
    """
    shown, _, hidden = parameters.partition("|")
    old_names = {new: old or new for new, _, old in (item.partition(":") for item in shown.split())}
    new_names = {old: new for new, old in old_names.items()}
    declared = inspect.signature(function).parameters
    signature = inspect.Signature([
        declared[old].replace(name=new, default=defaults.get(old, declared[old].default))
        for new, old in old_names.items()
    ])  # fmt: skip

    def call(*args: Any, **kwargs: Any) -> Any:
        others = {name: kwargs.pop(name) for name in hidden.split() if name in kwargs}
        given = signature.bind(*args, **{new_names.get(name, name): value for name, value in kwargs.items()}).arguments
        return function(**defaults | others | {old_names[name]: value for name, value in given.items()})

    call.__name__, call.__qualname__, call.__doc__ = function.__name__, function.__qualname__, function.__doc__
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call
