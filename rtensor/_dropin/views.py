"""The modules that the drop-in hands out."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rtensor._dropin import internal_modules
from rtensor._engine.core.namespaces import Computed, Loaders, Namespace, imported

#: With this folder on its path, any Python finds rtensor as `tensorflow`.
STAND_INS = Path(__file__).with_name("stand_in")


def command_variables() -> dict[str, str]:
    """The environment variables with which `caffe` and Caffe's other commands are rtensor's, in this Python."""
    folders = os.pathsep.join([str(STAND_INS / "bin"), os.environ.get("PATH", os.defpath)])
    return {"PATH": folders, "RTENSOR_PYTHON": sys.executable}


class View(Namespace):
    """A module of TensorFlow's.

    Even a public one is not rtensor's own object, because Python hangs each module that it imports on its parent, and
    `tensorflow.python` is no name of rtensor's.
    """

    def __init__(self, name: str, source: Namespace | str | Loaders | Computed) -> None:
        super().__init__(name)
        self.__path__ = []
        self.__file__ = (source if isinstance(source, Namespace) else internal_modules).__file__
        if isinstance(source, Namespace):
            self.__doc__ = source.__doc__
            self._declare(
                {item: functools.partial(getattr, source, item) for item in source._loaders}, source._computed
            )
        elif isinstance(source, str):
            self._declare(listed(source), dict)
            self.__getattr__ = functools.partial(_name_or_submodule, name, self.__getattr__)  # type: ignore[method-assign]
        elif callable(source):
            self._declare({}, source)
        else:
            self._declare(source, dict)


def _name_or_submodule(package: str, look_up: Callable[[str], Any], name: str) -> Any:
    """TensorFlow imports all its internal modules as it starts, so each is an attribute of its package."""
    try:
        return look_up(name)
    except AttributeError:
        is_imported = isinstance(sys.modules.get(package), View)  # R also has views without the drop-in
        if not is_imported or f"{package.partition('.')[2]}.{name}" not in internal_modules.MODULES:
            raise
    return importlib.import_module(f"{package}.{name}")


def listed(text: str) -> Loaders:
    """The names in an entry of `MODULES`."""
    loaders, home = {}, ""
    for word in text.split():
        if word.endswith(":"):
            home = word.removesuffix(":")
        else:
            name, _, original = word.partition("=")
            loaders[name] = functools.partial(imported, home, original or name)
    return loaders
