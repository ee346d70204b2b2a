"""Which of TensorFlow's names rtensor has."""

from __future__ import annotations

import functools
import importlib
import inspect
import re
from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple

from rtensor._dropin.finder import use_as_tensorflow


class Use(NamedTuple):
    """A dotted name that starts with `tensorflow` or `keras`, at a line of a script."""

    line: int
    path: str
    #: The name of an argument in a call of it.
    keyword: str | None = None


def _look_up(path: str) -> Any:
    """Only modules and classes are looked into: what other objects have may depend on the run, as flags do."""
    use_as_tensorflow()
    root, *parts = path.split(".")
    found: Any = importlib.import_module(root)
    for depth, part in enumerate(parts, 1):
        if not isinstance(found, ModuleType | type):
            return None
        try:
            found = getattr(found, part)
        except AttributeError as error:
            try:
                found = importlib.import_module(".".join([root, *parts[:depth]]))
            except ImportError:
                raise error from None
    return found


def shortened(path: str) -> str:
    return re.sub(r"^tensorflow\b", "tf", path)


@functools.cache
def complaint_about(path: str, keyword: str | None = None) -> str | None:
    """What a script would be told on using this name, or `None` if it is there."""
    name = shortened(path)
    try:
        found = _look_up(path)
    except AttributeError as error:
        return f"rtensor does not provide {name}. {str(error).partition('. ')[2]}".rstrip()
    return f"rtensor's {name} takes no argument {keyword}." if keyword and _refuses(found, keyword) else None


def _refuses(function: Any, keyword: str) -> bool:
    try:
        parameters = inspect.signature(function, follow_wrapped=False).parameters
    except (TypeError, ValueError):  # it has no signature
        return False
    return keyword not in parameters and all(item.kind != item.VAR_KEYWORD for item in parameters.values())


def missing(uses: Iterable[Use]) -> list[tuple[int, str]]:
    """The line and the complaint for each use of a name that rtensor lacks."""
    complaints = {(use.line, complaint_about(use.path, use.keyword)) for use in uses}
    return sorted((line, complaint) for line, complaint in complaints if complaint)
