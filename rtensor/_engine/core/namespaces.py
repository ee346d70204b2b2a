"""Public modules: each declares its names once, in a form that editors read too, and loads them on first use.

    if TYPE_CHECKING:
        from rtensor._engine.ops import solves as _solves
        from rtensor._engine.ops.contractions import cross as cross, norm as norm
        from rtensor.signal import *

        inv = _solves.matrix_inverse

    declare_names(__name__)

Python skips the block. `declare_names` reads it from the source, and finds the names that a type checker does: those
imported as themselves or by a star, and those assigned. A module with code of its own lists that in `__all__`.
"""

from __future__ import annotations

import ast
import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, cast

from rtensor._engine.core.missing import complaint

#: For each name, the function that loads its value.
Loaders: TypeAlias = Mapping[str, Callable[[], Any]]
#: Gives the names that no list can hold, with their values. It is asked anew each time, and the mapping may be lazy.
Computed: TypeAlias = Callable[[], Mapping[str, Any]]

#: Loading `tf.compat.v2` turns eager mode on, so neither a star nor `vars` does it.
_ONLY_BY_NAME = {"v2"}


class Namespace(ModuleType):
    """A module that has just its declared names. Once loaded, a name is a plain attribute."""

    _loaders: Loaders
    _computed: Computed

    def _declare(self, loaders: Loaders, computed: Computed) -> None:
        # As a method of the class, `__getattr__` would slow down the names that are loaded too.
        super().__dict__.update(_loaders=loaders, _computed=computed, __getattr__=self.__load)

    def __load(self, name: str) -> Any:
        if name == "__all__":
            return [item for item in dir(self) if not item.startswith("_") and item not in _ONLY_BY_NAME]
        if load := self._loaders.get(name):
            return super().__dict__.setdefault(name, load())
        if not name.startswith("__") and name in (computed := self._computed()):
            return super().__dict__.setdefault(name, computed[name])
        raise AttributeError(complaint(self.__name__, name, self._loaders), name=name, obj=self)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """With every name loaded, for scripts that choose by `tf.train.__dict__[name]`."""
        for name in self.__all__:
            getattr(self, name)
        return super().__dict__

    def __dir__(self) -> list[str]:
        return list({*self._loaders, *self._computed()})

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, as cloudpickle treats a plain module that a function refers to."""
        return importlib.import_module, (self.__name__,)


class _PublicModule(Namespace):
    def __setattr__(self, name: str, value: Any) -> None:
        """Python hangs each submodule that it imports on its package, where it would leak, or hide a declared name."""
        if name.startswith("_") or not (isinstance(value, ModuleType) and value.__name__ == f"{self.__name__}.{name}"):
            super().__setattr__(name, value)


def declare_names(module_name: str, computed: Computed = dict) -> None:
    """Make the calling module show the names that it declares, and those that are `computed`, and no others."""
    module = sys.modules[module_name]
    known = vars(module)
    defined = {name: functools.partial(known.__getitem__, name) for name in known.pop("__all__", ())}
    lazy = _Block(module).exported if "TYPE_CHECKING" in known else {}
    for name in ("TYPE_CHECKING", "declare_names"):
        known.pop(name, None)
    module.__class__ = _PublicModule
    Namespace._declare(cast(Namespace, module), defined | lazy, computed)


def imported(home: str, name: str) -> Any:
    """What `from home import name` gives."""
    module = importlib.import_module(home)
    return getattr(module, name) if hasattr(module, name) else importlib.import_module(f"{home}.{name}")


class _Block:
    """A module's `if TYPE_CHECKING:` block, of which each name can be run alone."""

    def __init__(self, module: ModuleType) -> None:
        self._module, self._file = module, str(module.__file__)
        self._bound: dict[str, Callable[[], Any]] = {}
        self.exported: dict[str, Callable[[], Any]] = {}
        for statement in ast.parse(Path(self._file).read_bytes()).body:
            match statement:
                case ast.If(ast.Name("TYPE_CHECKING"), body):
                    for line in body:
                        self._read(line)

    def _read(self, statement: ast.stmt) -> None:
        match statement:
            case ast.ImportFrom(str(home), [ast.alias("*")]):
                for name in importlib.import_module(home).__all__:
                    self._bind(name, True, imported, home, name)
            case ast.ImportFrom(str(home), aliases):
                load = _submodule if home == self._module.__name__ else imported
                for alias in aliases:
                    self._bind(alias.asname or alias.name, alias.asname == alias.name, load, home, alias.name)
            case ast.Assign([ast.Name(name)], value):
                self._bind(name, name.endswith("__") or not name.startswith("_"), self._evaluate, value)
            case ast.FunctionDef("__getattr__"):
                pass  # it tells type checkers that some names are computed
            case _:
                raise SyntaxError(f"{self._file}, line {statement.lineno}: expected `from ... import` or `name = ...`.")

    def _bind(self, name: str, is_exported: bool, load: Callable[..., Any], *arguments: Any) -> None:
        self._bound[name] = functools.partial(load, *arguments)
        if is_exported:
            self.exported[name] = self._bound[name]

    def _evaluate(self, value: ast.expr) -> Any:
        code = compile(ast.Expression(value), self._file, "eval")
        used = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
        return eval(code, {name: self._value(name) for name in used if name in self._bound})

    def _value(self, name: str) -> Any:
        return getattr(self._module, name) if name in self.exported else self._bound[name]()


def _submodule(package: str, name: str) -> ModuleType:
    return importlib.import_module(f"{package}.{name}")
