"""Public namespaces whose larger parts load on first use, so that `import rtensor` stays quick."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from rtensor._engine.core.missing import missing_name


def lazy_namespace(
    namespace: str, modules: Sequence[str] = (), parts: Sequence[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A `__getattr__` and a `__dir__` for the package of this name.

    `modules` are its public submodules. `parts` are modules of rtensor whose `__all__` it shows as its own.
    """
    known = vars(sys.modules[namespace])

    def load(part: str) -> ModuleType:
        return importlib.import_module(f"rtensor.{part}")

    def find(name: str) -> Any:
        if name in modules:
            return importlib.import_module(f"{namespace}.{name}")
        # Python asks here before it imports a submodule, which may be on behalf of one of the parts.
        if name.isidentifier() and not name.startswith("_") and not importlib.util.find_spec(f"{namespace}.{name}"):
            for part in map(load, parts):
                if name in getattr(part, "__all__", ()):
                    return known.setdefault(name, getattr(part, name))
        return missing_name(namespace)(name)

    def names() -> list[str]:
        internal = {name for name, value in known.items() if getattr(value, "__name__", "") == f"{namespace}.{name}"}
        return sorted({*(known.keys() - internal), *modules, *(name for part in parts for name in load(part).__all__)})

    return find, names
