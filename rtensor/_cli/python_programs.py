"""What a Python program lacks, with its own modules and the libraries that it imports.

All of the script counts, and the top level of every module that it leads to. A module's function or class counts once
code that counts mentions its name.
"""

from __future__ import annotations

import functools
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rtensor._cli import names, python_modules, python_sources
from rtensor._cli.python_uses import Import, Uses


class _File(NamedTuple):
    source: python_sources.Source
    uses: Uses


class Program:
    def __init__(self, script: str) -> None:
        self._folders = python_modules.search_folders(script)
        self._provides_keras = not python_modules.has_real_keras(self._folders)
        self._files: dict[str, _File | None] = {}
        self._unreadable: dict[str, str] = {}
        self._main = self._scan(script, is_main=True)
        self._imported: dict[str, _File] = {}
        self._absent: dict[str, str] = {}
        self._mentions: set[str] = set()
        self._words = {word for part in self._main.uses.parts.values() for word in part.words}
        #: Parts by their names, until something mentions the name.
        self._waiting: dict[str, list[_File]] = defaultdict(list)
        self._reached: dict[tuple[str, str], bool] = {}
        self._pending = deque((self._main, name, True) for name in self._main.uses.parts)
        while self._pending:
            self._reach(*self._pending.popleft())

    def problems(self) -> list[str]:
        lines = []
        for file in (self._main, *self._imported.values()):
            parts = [part for name, part in file.uses.parts.items() if (file.source.path, name) in self._reached]
            uses = [use for part in parts for use in part.uses if not self._is_own(use)]
            lines += [f"{file.source.place(line)}: {text}" for line, text in names.missing(uses)]
        if not any(file.uses.changes_path for file in (self._main, *self._imported.values())):
            lines += self._absent.values()
        return list(dict.fromkeys([*lines, *self._unreadable.values()]))

    def caveats(self) -> list[str]:
        """What might be missing too."""
        unreached = (file.uses.parts[name] for name, files in self._waiting.items() for file in files)
        uses = {use._replace(line=0, keyword=None) for part in unreached for use in part.uses if not self._is_own(use)}
        lacking = sorted(names.shortened(use.path) for use in uses if names.complaint_about(use.path))
        lines = [line for line in self._absent.values() if line not in self.problems()]
        if lacking:
            shown = ", ".join(lacking[:5]) + f" and {len(lacking) - 5} more" * (len(lacking) > 5)
            lines.append(f"{self._main.source.path}: imported code that it does not seem to call lacks {shown}.")
        return lines

    @functools.cached_property
    def _assigned(self) -> tuple[str, ...]:
        return tuple(f"{path}." for file in (self._main, *self._imported.values()) for path in file.uses.assigned)

    def _is_own(self, use: names.Use) -> bool:
        return f"{use.path}.".startswith(self._assigned)

    def _scan(self, path: str, is_main: bool = False) -> _File:
        source = python_sources.read(path)
        return _File(source, Uses(source.tree, functools.partial(self._exports, path), is_main, self._provides_keras))

    def _file(self, path: str) -> _File | None:
        """`None` if it cannot be read, or is being read further up a cycle of imports."""
        if path not in self._files:
            self._files[path] = None
            try:
                self._files[path] = self._scan(path)
            except (OSError, RecursionError, SyntaxError, ValueError) as error:
                self._unreadable[path] = f"{path}: rtensor cannot read it: {error}"
        return self._files[path]

    def _paths(self, module: str, importer: str) -> list[str | None] | None:
        """The files to read for a module and its packages, or `None` if there is no such module."""
        chain = python_modules.find(module, importer, self._folders)
        if chain and not module.startswith(".") and not python_modules.may_use_tensorflow(chain[0]):
            return [None]
        return None if chain is None else [item.file for item in chain]

    def _exports(self, importer: str, module: str) -> Mapping[str, str]:
        path = (self._paths(module, importer) or [None])[-1]
        file = self._file(path) if path else None
        return file.uses.aliases if file else {}

    def _reach(self, file: _File, name: str, is_certain: bool) -> None:
        """A part is visited again if it turns out to run for certain."""
        key = file.source.path, name
        if key in self._reached and self._reached[key] >= is_certain:
            return
        self._reached[key], part = is_certain, file.uses.parts[name]
        for mention in part.mentions - self._mentions:
            self._mentions.add(mention)
            self._pending += [(owner, mention, False) for owner in self._waiting.pop(mention, ())]
        for statement in part.imports:
            is_needed = is_certain and statement.is_certain
            for path in self._imported_paths(file, statement, is_needed):
                self._import(path, is_needed)

    def _imported_paths(self, file: _File, statement: Import, is_needed: bool) -> Iterator[str]:
        importer, module = file.source.path, statement.module
        paths = self._paths(module, importer)
        if paths is None and is_needed:
            complaint = f"{file.source.place(statement.line)}: rtensor finds no module {module}. Is it installed?"
            self._absent.setdefault(module, complaint)
        yield from filter(None, paths or ())
        for name in statement.names if paths else ():
            yield from filter(None, self._paths(f"{module.removesuffix('.')}.{name}", importer) or ())

    def _import(self, path: str, is_certain: bool) -> None:
        if (file := self._file(path)) is None:
            return
        self._pending.append((file, "", is_certain))
        if path not in self._imported:
            self._imported[path] = file
            for name in filter(None, file.uses.parts):
                if name in self._mentions or name.lower() in self._words:
                    self._pending.append((file, name, False))
                else:
                    self._waiting[name].append(file)
