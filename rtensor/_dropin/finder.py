"""Answering `import tensorflow`, and the import of any of its modules."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from rtensor._dropin.module_homes import COUNTERPARTS, PUBLIC_HOMES, public_home
from rtensor._engine.core.out_of_scope import remark


class _View(ModuleType):
    """A module of TensorFlow's, with the names of one of rtensor's namespaces, or of none.

    It is an object of its own, because Python hangs each imported module on its parent, and TensorFlow's `core` must
    not replace ours.
    """

    def __init__(self, name: str, source: ModuleType | None) -> None:
        super().__init__(name, source.__doc__ if source else None)
        self.__path__ = []
        self._source = source

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [item for item in dir(self) if not item.startswith("_")]
        source, path = self._source, f"{self.__name__}.{name}"
        if source and path.startswith("tensorflow.python.") and not hasattr(source, name):
            source = _other_home(name)
        if source is None or _is_internal(source, name):
            raise AttributeError(f"rtensor does not provide {path}.{remark(path.removeprefix('tensorflow.'))}")
        value = vars(self)[name] = getattr(source, name)
        return value

    def __dir__(self) -> list[str]:
        return dir(self._source) if self._source else []


def _is_internal(namespace: ModuleType, name: str) -> bool:
    """Whether this is one of our own folders. Asking `dir` would load every lazy part of the namespace."""
    known = vars(namespace)
    if "__dir__" in known and isinstance(known.get(name), ModuleType):
        try:
            known["__getattr__"](name)
        except AttributeError:
            return True
    return False


def _other_home(name: str) -> ModuleType | None:
    """Where else a name of one of TensorFlow's internal modules may be: they cut across the public namespaces."""
    if name.startswith("_"):
        return None
    internal = importlib.import_module("rtensor._dropin.internal_names")
    homes = map(_public, ("", "math", "nn"))
    return internal if name in internal.__all__ else next((home for home in homes if hasattr(home, name)), None)


def _public(path: str) -> ModuleType | None:
    """The namespace that scripts reach as `tf.<path>`."""
    found: Any = importlib.import_module("rtensor")
    for part in filter(None, path.split(".")):
        if _is_internal(found, part):
            return None
        found = getattr(found, part, None)
        if not isinstance(found, ModuleType):
            return None
    return found  # type: ignore[no-any-return]


class _Finder:
    """Finds and loads every module whose name starts with `tensorflow`, so that an installed one is never reached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, rest = name.partition(".")
        if root != "tensorflow":
            return None
        if rest in COUNTERPARTS:
            source: ModuleType | None = importlib.import_module(f"rtensor.{COUNTERPARTS[rest]}")
        else:
            source = _public(public_home(rest))
        if source is None and not any(module.startswith(f"{rest}.") for module in PUBLIC_HOMES | COUNTERPARTS):
            # If the error names the module, `from package import module` replaces its text.
            reason = remark(rest)
            raise ModuleNotFoundError(
                f"rtensor does not provide the module {name}.{reason}", name=None if reason else name
            )
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _View(spec.name, spec.loader_state)

    def exec_module(self, module: ModuleType) -> None:
        """A view has no code."""


_FINDER = _Finder()


def use_as_tensorflow() -> None:
    """Make `import tensorflow` find rtensor from now on, in this process. An installed TensorFlow is not touched."""
    if not isinstance(sys.modules.get("tensorflow"), _View | None):
        raise RuntimeError("The real TensorFlow is imported already. Restart Python, and call this before it loads.")
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
