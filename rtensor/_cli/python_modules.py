"""Finding the file that an import would load, without running anything."""

from __future__ import annotations

import functools
import importlib.util
import os
import re
import sys
from importlib.machinery import all_suffixes
from pathlib import Path
from typing import NamedTuple

from rtensor._dropin.keras_package import usable_keras
from rtensor._dropin.python2.loading import is_installed
from rtensor._dropin.removed.table import MODULES

#: These are there under the drop-in, and lead to no use of TensorFlow.
_GIVEN = {"__main__", "caffe", "matplotlib", "numpy", "pandas", "scipy", "six", *MODULES}


class Module(NamedTuple):
    """It has no `file` if there is no source to read, and no `folders` if it is no package."""

    file: str | None
    folders: tuple[str, ...] = ()


_OPAQUE = Module(None)


def search_folders(script: str) -> tuple[str, ...]:
    """The script's folder, the one above its package, and the current one."""
    folder = root = Path(script).parent.resolve()
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    return tuple(dict.fromkeys(map(str, [folder, root, Path.cwd()])))


def has_real_keras(folders: tuple[str, ...]) -> bool:
    """Whether `import keras` would give something else than rtensor's."""
    local = _in_folders("keras", folders)
    return bool(local and local.file) or usable_keras() is not None


def find(name: str, importer: str, folders: tuple[str, ...]) -> list[Module] | None:
    """The packages on the way to the module, and then the module. A relative name starts with dots."""
    level, parts = len(name) - len(name.lstrip(".")), [part for part in name.split(".") if part]
    found = _package(Path(os.path.abspath(importer), *[os.pardir] * level)) if level else _top(parts.pop(0), folders)
    chain = [found]
    for part in parts:
        if found is None or not found.folders:
            break
        found = _in_folders(part, found.folders) or (_OPAQUE if _makes_modules(found) else None)
        chain.append(found)
    return None if found is None else list(filter(None, chain))


def _top(name: str, folders: tuple[str, ...]) -> Module | None:
    local = _in_folders(name, folders)
    if local and local.file and name not in sys.builtin_module_names:
        return local
    if name in _GIVEN or name in sys.stdlib_module_names:
        return _OPAQUE
    spec = importlib.util.find_spec(name)  # of a name without dots, which imports nothing
    if spec is None or (local and not spec.origin):
        return local
    source = spec.origin if spec.origin and spec.origin.endswith(".py") else None
    return Module(source, tuple(spec.submodule_search_locations or ()))


def _package(folder: Path) -> Module:
    file = os.path.normpath(folder / "__init__.py")
    return Module(file if os.path.isfile(file) else None, (os.path.dirname(file),))


def _in_folders(name: str, folders: tuple[str, ...]) -> Module | None:
    paths = [Path(folder, name) for folder in folders]
    for path in paths:
        if (package := _package(path)).file:
            return package
        for suffix in all_suffixes():
            if os.path.isfile(file := f"{path}{suffix}"):
                return Module(file) if suffix == ".py" else _OPAQUE
    namespace = tuple(str(path) for path in paths if path.is_dir())
    return Module(None, namespace) if namespace else None


def _makes_modules(package: Module) -> bool:
    """Whether it may have modules that are no files."""
    return bool(package.file and re.search(rb"sys\.modules|meta_path|__path__", Path(package.file).read_bytes()))


@functools.cache
def may_use_tensorflow(top: Module) -> bool:
    """Most installed packages never name it or Keras, and reading them would take seconds."""
    if top.file and not is_installed(top.file):
        return True
    files = [file for folder in top.folders for file in Path(folder).rglob("*.py")] or map(
        Path, filter(None, [top.file])
    )
    return any(b"tensorflow" in (text := file.read_bytes()) or b"keras" in text for file in files)
