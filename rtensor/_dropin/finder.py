"""Answering `import tensorflow`, and the import of any of its modules."""

from __future__ import annotations

import importlib.util
import itertools
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from rtensor._dropin import public
from rtensor._dropin.internal_modules import MODULES
from rtensor._dropin.keras_package import KerasFinder
from rtensor._dropin.private_members import add_private_members
from rtensor._dropin.removed.restoring import restore
from rtensor._dropin.views import STAND_INS, View
from rtensor._engine.core.missing import remark
from rtensor._engine.core.namespaces import Computed, Namespace

METADATA = STAND_INS / "tensorflow-1.15.5.dist-info"


def _source(path: str) -> Namespace | str | Computed | None:
    """What declares the names of `tensorflow.<path>`. A package above the internal modules has none of its own."""
    path = re.sub(r"^contrib\.keras\.api\.keras\b", "keras", path)
    if path in MODULES:
        return MODULES[path]
    return public.namespace(path) or ("" if any(module.startswith(f"{path}.") for module in MODULES) else None)


def _estimator_source(path: str) -> Namespace | str | Computed | None:
    """The same for `tensorflow_estimator`, which TensorFlow 1.15 also shows under its own name."""
    if path in ("", "python", "contrib"):
        return "" if path else "rtensor: estimator"
    return _source(path) if "estimator" in path.split(".")[:2] else None


def _not_found(name: str, is_after_from: bool) -> ModuleNotFoundError:
    """`pydoc.locate` and its kin read the error's `name`. In `from package import name`, Python would drop its text."""
    package, _, last = name.rpartition(".")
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
            frames = itertools.takewhile(_is_importing, (frame for frame, _ in traceback.walk_stack(sys._getframe(1))))
            callers = [frame.f_code for frame in frames]
            if callers[1:2] == [importlib.util.find_spec.__code__]:  # a program asks whether it is there
                return None
            raise _not_found(name, is_after_from=any(code.co_name == "_handle_fromlist" for code in callers))
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return View(spec.name, spec.loader_state)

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
    if not isinstance(sys.modules.get("tensorflow"), View | None):
        raise RuntimeError("The real TensorFlow is imported already. Restart Python, and call this before it loads.")
    restore()
    if _FINDER not in sys.meta_path:
        sys.meta_path[:0] = [_FINDER, KerasFinder()]
    add_private_members()
