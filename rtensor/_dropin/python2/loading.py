"""Deciding which of a program's files are Python 2, and loading those."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from rtensor._dropin.python2.runtime import BUILTINS
from rtensor._dropin.python2.translation import translate

# Asked before the finder is in place: `sysconfig` imports its data on first use, and cannot answer meanwhile.
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def is_installed(path: str) -> bool:
    """Whether the file is part of Python or of an installed package."""
    file = Path(path)
    return bool({"site-packages", "dist-packages"} & {*file.parts}) or file.is_relative_to(_STANDARD_LIBRARY)


def _as_python_2(source: bytes, module: ModuleType) -> CodeType | None:
    path = str(module.__file__)
    if (tree := translate(source, path)) is None:
        return None
    vars(module)["__builtins__"] = BUILTINS
    return compile(tree, path, "exec", dont_inherit=True)


class LocalModules:
    """Finds the modules that are not installed. One that parses only as Python 2 is translated.

    If the main program is Python 2, so are its own modules, even those that would parse as Python 3. Its own are those
    that are not found through `library_folders`, which were on the path before it started.
    """

    def __init__(self, library_folders: Iterable[str]) -> None:
        self._library_folders = {os.path.realpath(folder) for folder in library_folders}
        self._main_is_python_2 = False

    @classmethod
    def installed(cls, library_folders: Iterable[str]) -> LocalModules:
        finder = cls(library_folders)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
        return finder

    def compile_main(self, source: bytes, main: ModuleType) -> CodeType:
        try:
            return compile(source, str(main.__file__), "exec", dont_inherit=True)
        except SyntaxError:
            if (code := _as_python_2(source, main)) is None:
                raise
        self._main_is_python_2 = True
        self._library_folders.discard(os.path.realpath(sys.path[0]))
        return code

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] == "rtensor":
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and not is_installed(spec.origin):
            depth = name.count(".") + (spec.submodule_search_locations is not None)
            is_own = os.path.realpath(Path(spec.origin).parents[depth]) not in self._library_folders
            spec.loader = _Loader(name, spec.origin, prefers_python_2=self._main_is_python_2 and is_own)
        return spec


class _Loader(SourceFileLoader):
    """Translated code is never cached, where plain Python would find it."""

    def __init__(self, name: str, path: str, prefers_python_2: bool) -> None:
        super().__init__(name, path)
        self._prefers_python_2 = prefers_python_2

    def exec_module(self, module: ModuleType) -> None:
        code = _as_python_2(self.get_data(self.path), module) if self._prefers_python_2 else None
        try:
            code = code or self.get_code(self.name)
        except SyntaxError:
            if (code := _as_python_2(self.get_data(self.path), module)) is None:
                raise
        assert code is not None
        exec(code, vars(module))
