"""`tf_export`, `all_util` and `lazy_loader`: how a library says which names its modules show."""

from __future__ import annotations

import functools
import importlib
import re
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from rtensor import logging
from rtensor._dropin.internals.decorators import unwrap


class api_export:
    """A decorator that notes the public names of a symbol. As in TensorFlow, that adds nothing to `tf`."""

    def __init__(self, *args: str, **kwargs: Any) -> None:
        self._names, self._names_v1 = args, kwargs.get("v1", args)
        api = kwargs.get("api_name", "tensorflow")
        self._prefix = "_tf" if api == "tensorflow" else f"_{api}"

    def __call__(self, func: Any) -> Any:
        target = unwrap(func)[1]
        setattr(target, f"{self._prefix}_api_names", self._names)
        setattr(target, f"{self._prefix}_api_names_v1", self._names_v1)
        return func

    def export_constant(self, module_name: str, name: str) -> None:
        for key, names in (("constants", self._names), ("constants_v1", self._names_v1)):
            vars(sys.modules[module_name]).setdefault(f"{self._prefix}_api_{key}", []).append((names, name))


tf_export = functools.partial(api_export, api_name="tensorflow")
estimator_export = functools.partial(api_export, api_name="estimator")
keras_export = functools.partial(api_export, api_name="keras")


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    """The names of a module that the docstrings list as `@@name`."""
    module = sys.modules[module_name]
    text = "\n".join(each.__doc__ or "" for each in ([module] if doc_string_modules is None else doc_string_modules))
    return [name for name in dict.fromkeys(re.findall(r"^@@(\w+)$", text, re.MULTILINE)) if hasattr(module, name)]


_hidden: dict[str, tuple[ModuleType, Any]] = {}


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    """Delete the public names of a module that are neither documented nor allowed."""
    module = sys.modules[module_name]
    kept = {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}
    for name in [name for name in vars(module) if not name.startswith("_") and name not in kept]:
        _hidden[f"{module_name}.{name}"] = module, vars(module).pop(name)


def reveal_undocumented(symbol_name: str, target_module: ModuleType | None = None) -> None:
    """Put back a name that `remove_undocumented` deleted."""
    if symbol_name not in _hidden:
        raise LookupError(f"Symbol {symbol_name} is not a hidden symbol.")
    module, value = _hidden[symbol_name]
    setattr(target_module or module, symbol_name.rpartition(".")[2], value)


class LazyLoader(ModuleType):
    """Stands for a module, which it imports on first use, and then puts in its own place."""

    def __init__(self, local_name: str, parent_module_globals: dict[str, Any], name: str, warning: str | None = None):
        super().__init__(name)
        self._local_name, self._parent_module_globals, self._warning = local_name, parent_module_globals, warning

    def _load(self) -> ModuleType:
        module = self._parent_module_globals[self._local_name] = importlib.import_module(self.__name__)
        if self._warning:
            logging.warning(self._warning)
            self._warning = None
        return module

    def __getattr__(self, item: str) -> Any:
        return getattr(self._load(), item)

    def __dir__(self) -> list[str]:
        return dir(self._load())
