"""The tree of public names, as the modules declare it."""

from __future__ import annotations

import importlib
from collections.abc import Container, Iterator
from typing import Any

from rtensor._engine.core.namespaces import Namespace


def namespace(path: str) -> Namespace | None:
    """The module that scripts reach as `tf.<path>`."""
    found: Any = importlib.import_module("rtensor")
    for name in filter(None, path.split(".")):
        found = getattr(found, name) if isinstance(found, Namespace) and name in dir(found) else None
    return found if isinstance(found, Namespace) else None


def _names(module: Namespace) -> list[str]:
    return [name for name in dir(module) if not name.startswith("_")]


def members(module: Namespace) -> dict[str, Any]:
    """What a star imports, which leaves the process's mode as it is."""
    return {name: getattr(module, name) for name in module.__all__}


def namespaces(left_out: Container[str] = ()) -> Iterator[tuple[str, Namespace, str]]:
    """The path of each, such as `tf.nn`, the module, and the first path that led to that module.

    Reaching `tf.compat.v2` turns eager mode on.
    """
    pending: list[tuple[str, Any]] = [("tf", namespace(""))]
    first_paths: dict[Namespace, str] = {}
    for path, module in pending:
        yield path, module, first_paths.setdefault(module, path)
        if first_paths[module] == path:
            paths = {name: f"{path}.{name}" for name in _names(module)}
            items = ((inner, getattr(module, name)) for name, inner in paths.items() if inner not in left_out)
            pending += [(inner, item) for inner, item in items if isinstance(item, Namespace)]
