"""Decorators with which a library warns of its own deprecated functions and arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rtensor import logging
from rtensor._dropin.internals.decorators import make_decorator
from rtensor._dropin.internals.inspection import getcallargs, getfullargspec

Decorator = Callable[[Any], Any]

_is_silent = False


@contextmanager
def silence() -> Iterator[None]:
    """A block without these warnings."""
    global _is_silent
    before, _is_silent = _is_silent, True
    try:
        yield
    finally:
        _is_silent = before


def _warning(date: str | None, instructions: str, warn_once: bool, faults: Callable[..., Iterable[str]]) -> Decorator:
    """A decorator that warns of what `faults(function, args, kwargs)` finds in a call."""
    if date is not None and not re.match(r"20\d\d-[01]\d-[0-3]\d", date):
        raise ValueError(f"Date must be YYYY-MM-DD, not {date!r}.")
    if not instructions:
        raise ValueError("A deprecation needs instructions for updating.")
    when = "in a future version" if date is None else f"after {date}"

    def decorate(function: Any) -> Any:
        reported: set[str] = set()

        def call(*args: Any, **kwargs: Any) -> Any:
            for fault in () if _is_silent else faults(function, args, kwargs):
                if not (warn_once and fault in reported):
                    reported.add(fault)
                    logging.warning("%s is deprecated and will be removed %s.\n%s", fault, when, instructions)
            return function(*args, **kwargs)

        return make_decorator(function, call, "deprecated")

    return decorate


def _name(function: Any) -> str:
    return str(getattr(function, "__qualname__", function))


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> Decorator:
    """Warn when the function is called."""
    return _warning(date, instructions, warn_once, lambda function, args, kwargs: [_name(function)])


def deprecated_args(
    date: str | None, instructions: str, *deprecated_arg_names_or_tuples: Any, **kwargs: Any
) -> Decorator:
    """Warn when one of these arguments is given. A pair has a name and the one value that is still fine."""
    if not deprecated_arg_names_or_tuples:
        raise ValueError("Specify which argument is deprecated.")
    refused = object()
    pairs = (item if isinstance(item, tuple) else (item, refused) for item in deprecated_arg_names_or_tuples)
    fine: dict[str, Any] = dict(pairs)

    def faults(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[str]:
        given = dict(zip(getfullargspec(function).args, args, strict=False)) | keywords
        return [
            f"{name} of {_name(function)}" for name in fine if not _is_same(given.get(name, fine[name]), fine[name])
        ]

    return _warning(date, instructions, kwargs.get("warn_once", True), faults)


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **deprecated_kwargs: Any
) -> Decorator:
    """Warn when one of these arguments has the value that is given here."""
    if not deprecated_kwargs:
        raise ValueError("Specify which argument values are deprecated.")

    def faults(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[str]:
        given = getcallargs(function, *args, **keywords)
        found = [name for name, value in deprecated_kwargs.items() if name in given and _is_same(given[name], value)]
        return [f"{name}={given[name]!r} of {_name(function)}" for name in found]

    return _warning(date, instructions, warn_once, faults)


def _is_same(first: Any, second: Any) -> bool:
    """Without `==` on arrays and tensors."""
    return first is second or (isinstance(first, int | float | str) and type(first) is type(second) and first == second)


def deprecated_argument_lookup(new_name: str, new_value: Any, old_name: str, old_value: Any) -> Any:
    """Whichever of the two spellings of an argument was given."""
    if old_value is not None and new_value is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{new_name}'")
    return new_value if old_value is None else old_value


def deprecated_endpoints(*args: str) -> Decorator:
    """Note the public names of a function that are deprecated."""

    def decorate(function: Any) -> Any:
        function._tf_deprecated_api_names = args
        return function

    return decorate


def rewrite_argument_docstring(old_doc: str, old_argument: str, new_argument: str) -> str:
    """A docstring in which an argument has another name."""
    return old_doc.replace(f"`{old_argument}`", f"`{new_argument}`").replace(f"{old_argument}:", f"{new_argument}:")
