"""A walk of the public names, for the page that lists them, the stubs for editors and the test that guards them."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Container, Iterator
from types import ModuleType
from typing import Any

import rtensor


def members(module: ModuleType) -> dict[str, Any]:
    """What a namespace lists. If it has no list: what it defines, or else all that it imports."""
    known = vars(module)
    own = [name for name, item in known.items() if getattr(item, "__module__", None) == module.__name__]
    names = dir(module) if "__dir__" in known else known.get("__all__", own or known)
    return {name: getattr(module, name) for name in sorted(names) if not name.startswith("_")}


def namespaces(left_out: Container[str] = ()) -> Iterator[tuple[str, ModuleType, str]]:
    """The path of each, such as `tf.nn`, the module, and the first path that led to that module.

    Reaching `tf.compat.v2` turns eager mode on.
    """
    pending: list[tuple[str, ModuleType]] = [("tf", rtensor)]
    first_paths: dict[ModuleType, str] = {}
    for path, module in pending:
        yield path, module, first_paths.setdefault(module, path)
        if first_paths[module] == path:
            pending += [
                (f"{path}.{name}", item)
                for name, item in members(module).items()
                if isinstance(item, ModuleType) and "rtensor" in item.__name__ and f"{path}.{name}" not in left_out
            ]


class _Default:
    """Shows a default as its literal, or as `...` if it has none."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __repr__(self) -> str:
        try:
            return repr(ast.literal_eval(repr(self._value)))
        except (SyntaxError, ValueError):
            return "..."


def plain_signature(function: Callable[..., Any]) -> inspect.Signature:
    """A signature without annotations, whose text is valid Python and the same in every process."""
    parameters = [item.replace(annotation=item.empty) for item in inspect.signature(function).parameters.values()]
    return inspect.Signature(
        [item if item.default is item.empty else item.replace(default=_Default(item.default)) for item in parameters]
    )
