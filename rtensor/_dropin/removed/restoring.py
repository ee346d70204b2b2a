"""Putting the table into effect.

A restored name is a descriptor that looks at who asks. Today's libraries get what they would get without it, and no
module's dictionary changes. Nothing is imported early: a module gets its descriptors when it loads.
"""

from __future__ import annotations

import ctypes
import functools
import gc
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from rtensor._dropin.removed.callers import is_old
from rtensor._dropin.removed.old_protos import OldProtos
from rtensor._dropin.removed.table import MODULES, NAMES

_ABSENT: Any = object()


@functools.cache
def _value(source: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}{source}" if source.startswith(".") else source)


class _ModuleName:
    """A name of a module's. What a program assigns to it holds for everybody."""

    def __init__(self, module: ModuleType, name: str, source: str) -> None:
        self._name, self._source, self._original = name, source, vars(module).get(name, _ABSENT)

    def __get__(self, module: ModuleType | None, owner: type | None = None) -> Any:
        if module is None:
            return self
        present, caller = module.__dict__.get(self._name, _ABSENT), sys._getframe().f_back
        if present is self._original and is_old(caller):
            # Compiled code has no frame, so its caller seems to be asking. That caller's code then lacks the name.
            written = caller.f_code.co_names if caller else ()
            if present is _ABSENT or self._name in written or module.__name__ in written:
                return _value(self._source)
        if present is _ABSENT:
            raise AttributeError(f"module {module.__name__!r} has no attribute {self._name!r}")
        return present

    def __set__(self, module: ModuleType, value: Any) -> None:
        vars(module)[self._name] = value

    def __delete__(self, module: ModuleType) -> None:
        vars(module).pop(self._name, None)


class _ClassName:
    """A method or property of a class."""

    def __init__(self, owner: type, name: str, source: str) -> None:
        self._name, self._source = name, source
        self._original = next((vars(base)[name] for base in owner.__mro__ if name in vars(base)), _ABSENT)

    def __get__(self, instance: object, owner: type) -> Any:
        member = _value(self._source) if is_old(sys._getframe().f_back) else self._original
        if member is _ABSENT:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return member.__get__(instance, owner)


class _RestoredModule(ModuleType):
    """The base of the class that each module gets to hold its descriptors."""

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, as cloudpickle treats a plain module that a function refers to."""
        return importlib.import_module, (self.__name__,)


def _star_names(module: ModuleType) -> list[str]:
    """`from numpy import *` gave `mat` and `NaN`."""
    names: list[str] = vars(module)["__all__"]
    return list(dict.fromkeys([*names, *NAMES[module.__name__]])) if is_old(sys._getframe().f_back) else names


def _set_on_class(owner: type, name: str, member: _ClassName) -> None:
    """A class that is written in C refuses `setattr`. Its dictionary takes a method that it lacks and fills no slot."""
    try:
        setattr(owner, name, member)
    except TypeError:
        (members,) = gc.get_referents(vars(owner))
        members.setdefault(name, member)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def _restore_in(module: ModuleType) -> None:
    for key, names in NAMES.items():
        home, _, class_name = key.partition(":")
        if home == module.__name__ and class_name:
            owner = getattr(module, class_name)
            for name, source in names.items():
                _set_on_class(owner, name, _ClassName(owner, name, source))
        elif home == module.__name__:
            members: dict[str, Any] = {name: _ModuleName(module, name, source) for name, source in names.items()}
            if home == "numpy":
                members["__all__"] = property(_star_names)
            module.__class__ = type("module", (_RestoredModule,), members)


class _ImportWatcher:
    """Restores the names of a module right after its own loader has run it."""

    def __init__(self) -> None:
        self.awaited = {key.partition(":")[0] for key in NAMES}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.awaited:
            return None
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        others = (finder.find_spec(name, path, target) for finder in finders)  # an old six's has only `find_module`
        spec = next(filter(None, others), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _WatchedLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _WatchedLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _WATCHER.awaited.discard(module.__name__)
        _restore_in(module)


class _RemovedModules:
    """The last finder to be asked. It answers only old code."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MODULES:
            return None
        caller = sys._getframe().f_back
        while caller and "importlib" in caller.f_globals.get("__name__", ""):
            caller = caller.f_back
        return ModuleSpec(name, self, is_package=True) if is_old(caller) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """A plain module will do."""

    def exec_module(self, module: ModuleType) -> None:
        def refuse(name: str) -> None:
            raise AttributeError(f"{module.__name__} is not installed, and rtensor's stand-in for it has no {name}.")

        vars(module).update({name: _value(source) for name, source in MODULES[module.__name__].items()})
        vars(module).update(__getattr__=refuse)


_WATCHER = _ImportWatcher()


def restore() -> None:
    """From now on, old code in this process finds what the table lists."""
    if _WATCHER in sys.meta_path:
        return
    sys.meta_path[:] = [_WATCHER, OldProtos(), *sys.meta_path, _RemovedModules()]
    for name in _WATCHER.awaited & sys.modules.keys():
        _WATCHER.awaited.discard(name)
        _restore_in(sys.modules[name])
