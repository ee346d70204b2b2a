"""Answering `import tensorflow`, and the import of any of its modules."""

from __future__ import annotations

import functools
import itertools
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from rtensor._dropin import internal_modules, public
from rtensor._dropin.internal_modules import MODULES
from rtensor._dropin.private_members import add_private_members
from rtensor._dropin.removed.restoring import restore
from rtensor._engine.core.missing import remark
from rtensor._engine.core.namespaces import Computed, Loaders, Namespace, imported

#: With this folder on its path, any Python finds rtensor as `tensorflow`.
STAND_INS = Path(__file__).with_name("stand_in")
METADATA = STAND_INS / "tensorflow-1.15.5.dist-info"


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


def _estimator_source(path: str) -> Namespace | str | Computed | None:
    """The same for `tensorflow_estimator`, which TensorFlow 1.15 also shows under its own name."""
    if path in ("", "python", "contrib"):
        return "" if path else "rtensor: estimator"
    return _source(path) if "estimator" in path.split(".")[:2] else None


def _not_found(name: str) -> ModuleNotFoundError:
    """`pydoc.locate` and its kin read the error's `name`. In `from package import name`, Python would drop its text."""
    package, _, last = name.rpartition(".")
    frames = itertools.takewhile(_is_importing, (frame for frame, _ in traceback.walk_stack(sys._getframe(2))))
    is_after_from = any(frame.f_code.co_name == "_handle_fromlist" for frame in frames)
    text = f"rtensor does not provide the module {name}. Nor is {last} a name in {package}."
    return ModuleNotFoundError(text + remark(name.partition(".")[2]), name=None if is_after_from else name)


def _is_importing(frame: FrameType) -> bool:
    return "importlib" in frame.f_code.co_filename


class _Finder:
    """Finds and loads every module whose name starts with `tensorflow`, so that an installed one is never reached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, rest = name.partition(".")
        if root not in ("tensorflow", "tensorflow_estimator"):
            return None
        if (source := _source(rest) if root == "tensorflow" else _estimator_source(rest)) is None:
            raise _not_found(name)
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _View(spec.name, spec.loader_state)

    def exec_module(self, module: ModuleType) -> None:
        """A view has no code."""

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Answers `importlib.metadata.version("tensorflow")`."""
        from importlib.metadata import PathDistribution

        if (context.name or "").lower() == "tensorflow" and context.path is sys.path:
            yield PathDistribution(METADATA)


_FINDER = _Finder()


def use_as_tensorflow() -> None:
    """Make `import tensorflow` find rtensor from now on, in this process. An installed TensorFlow is not touched."""
    if not isinstance(sys.modules.get("tensorflow"), _View | None):
        raise RuntimeError("The real TensorFlow is imported already. Restart Python, and call this before it loads.")
    restore()
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    add_private_members()
