"""Functions that the standard library had in Python 3.7."""

import importlib.util
import inspect
import os
import random
import sys
from collections.abc import Callable, Sequence, Set
from importlib.machinery import ExtensionFileLoader, PathFinder, SourceFileLoader
from types import ModuleType
from typing import IO, Any, NamedTuple

# A program may put its own wrapper of one of ours in their place, so today's are looked up just once.
_getfullargspec, _sample, _signature = inspect.getfullargspec, random.sample, inspect.signature

PY_SOURCE, C_EXTENSION, PKG_DIRECTORY, C_BUILTIN = 1, 3, 5, 6


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getargspec(func: Callable[..., Any]) -> ArgSpec:
    """It does not refuse annotations, as the original did: functions that had none then have them now."""
    return ArgSpec(*_getfullargspec(func)[:4])


def _is_rtensors(function: object) -> bool:
    """These must look like TensorFlow's, which have no annotations: libraries compare them with their own."""
    return str(getattr(function, "__module__", "")).partition(".")[0] == "rtensor"


def getfullargspec(func: Callable[..., Any]) -> inspect.FullArgSpec:
    spec = _getfullargspec(func)
    return spec._replace(annotations={}) if _is_rtensors(func) else spec


def signature(obj: Callable[..., Any], **options: Any) -> inspect.Signature:
    found = _signature(obj, **options)
    if not _is_rtensors(obj):
        return found
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()])


def sample(population: Any, k: int, **options: Any) -> list[Any]:
    return _sample(tuple(population) if isinstance(population, Set) else population, k, **options)


def find_module(
    name: str, path: Sequence[str] | None = None
) -> tuple[IO[Any] | None, str | None, tuple[str, str, int]]:
    """The open file, its path, and its suffix, mode and kind."""
    spec = importlib.util.find_spec(name) if path is None else PathFinder.find_spec(name, path)
    if spec is None:
        raise ImportError(f"No module named {name!r}", name=name)
    if spec.submodule_search_locations is not None:
        return None, next(iter(spec.submodule_search_locations), name), ("", "", PKG_DIRECTORY)
    if not (spec.has_location and spec.origin):
        return None, None, ("", "", C_BUILTIN)
    mode, kind = ("rb", C_EXTENSION) if isinstance(spec.loader, ExtensionFileLoader) else ("r", PY_SOURCE)
    return open(spec.origin, mode), spec.origin, (os.path.splitext(spec.origin)[1], mode, kind)


def load_module(name: str, file: object, filename: str, details: tuple[str, str, int]) -> ModuleType:
    kind = details[2]
    if kind == C_BUILTIN or (kind == PKG_DIRECTORY and not os.path.isdir(filename)):
        return importlib.import_module(name)
    if kind == C_EXTENSION:
        return _load(ExtensionFileLoader(name, filename))
    return load_source(name, os.path.join(filename, "__init__.py") if kind == PKG_DIRECTORY else filename)


def load_source(name: str, pathname: str, file: object = None) -> ModuleType:
    return _load(SourceFileLoader(name, pathname))


def _load(loader: SourceFileLoader | ExtensionFileLoader) -> ModuleType:
    spec = importlib.util.spec_from_file_location(loader.name, loader.path, loader=loader)
    assert spec is not None
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
