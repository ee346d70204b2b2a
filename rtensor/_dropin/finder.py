"""Answering `import tensorflow`, and the import of any of its modules."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from rtensor._dropin import internal_modules, public
from rtensor._dropin.internal_modules import MODULES
from rtensor._engine.core.missing import remark
from rtensor._engine.core.namespaces import Computed, Loaders, Namespace, imported


class _View(Namespace):
    """A module of TensorFlow's.

    Even a public one is not rtensor's own object, because Python hangs each module that it imports on its parent, and
    `tensorflow.python` is no name of rtensor's.
    """

    def __init__(self, name: str, source: Namespace | str | Computed) -> None:
        super().__init__(name)
        self.__path__ = []
        self.__file__ = (source if isinstance(source, Namespace) else internal_modules).__file__
        if isinstance(source, Namespace):
            self.__doc__ = source.__doc__
            self._declare(
                {item: functools.partial(getattr, source, item) for item in source._loaders}, source._computed
            )
        elif isinstance(source, str):
            self._declare(_listed(source), dict)
        else:
            self._declare({}, source)


def _listed(text: str) -> Loaders:
    """The names in an entry of `MODULES`."""
    loaders, home = {}, ""
    for word in text.split():
        if word.endswith(":"):
            home = word.removesuffix(":")
        else:
            name, _, original = word.partition("=")
            loaders[name] = functools.partial(imported, home, original or name)
    return loaders


def _source(path: str) -> Namespace | str | Computed | None:
    """What declares the names of `tensorflow.<path>`. A package above the internal modules has none of its own."""
    if path in MODULES:
        return MODULES[path]
    return public.namespace(path) or ("" if any(module.startswith(f"{path}.") for module in MODULES) else None)


class _Finder:
    """Finds and loads every module whose name starts with `tensorflow`, so that an installed one is never reached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, rest = name.partition(".")
        if root != "tensorflow":
            return None
        if (source := _source(rest)) is None:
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
