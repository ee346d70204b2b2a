"""Answering `import tensorflow`, and the import of any of its modules."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: TensorFlow's internal modules that scripts import, by the public namespace that has their names.
_INTERNAL = {
    "": (
        *("client.session", "eager.backprop", "eager.context", "framework.constant_op", "framework.dtypes"),
        *("framework.ops", "framework.random_seed", "framework.tensor_shape", "ops.array_ops", "ops.clip_ops"),
        *("ops.control_flow_ops", "ops.functional_ops", "ops.gen_array_ops", "ops.gen_math_ops", "ops.gradients"),
        *("ops.gradients_impl", "ops.init_ops", "ops.linalg_ops", "ops.math_ops", "ops.random_ops", "ops.script_ops"),
        *("ops.state_ops", "ops.tensor_array_ops", "ops.variable_scope", "ops.variables"),
    ),
    "errors": ("framework.errors", "framework.errors_impl"),
    "nn": ("ops.embedding_ops", "ops.gen_nn_ops", "ops.nn", "ops.nn_impl", "ops.nn_ops"),
    "summary": ("summary.summary",),
    "train": (
        *("training.adadelta", "training.adagrad", "training.adam", "training.checkpoint_utils", "training.ftrl"),
        *("training.gradient_descent", "training.learning_rate_decay", "training.momentum", "training.optimizer"),
        *("training.rmsprop", "training.saver", "training.training", "training.training_util"),
    ),
}
_PUBLIC_HOMES = {f"python.{module}": home for home, modules in _INTERNAL.items() for module in modules}
_PUBLIC_HOMES |= {f"core.framework.{name}_pb2": "" for name in ("attr_value", "graph", "node_def", "summary")}
_PUBLIC_HOMES |= {"core.protobuf.config_pb2": "", "core.util.event_pb2": ""}

#: Internal modules of TensorFlow's that have a counterpart here.
_COUNTERPARTS = {
    "python.util.nest": "nest",
    "python.client.timeline": "formats.traces",
    "python.training.moving_averages": "train.moving_averages",
}


class _View(ModuleType):
    """A module of TensorFlow's, with the names of one of rtensor's namespaces, or of none.

    It is an object of its own, because Python hangs each imported module on its parent, and TensorFlow's `core` must
    not replace ours.
    """

    def __init__(self, name: str, source: ModuleType | None) -> None:
        super().__init__(name, source.__doc__ if source else None)
        self.__path__ = []
        self._source = source

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [item for item in dir(self) if not item.startswith("_")]
        if self._source is None or (name not in dir(self._source) and name in vars(self._source)):
            raise AttributeError(f"rtensor does not provide {self.__name__}.{name}.")
        value = vars(self)[name] = getattr(self._source, name)
        return value

    def __dir__(self) -> list[str]:
        return dir(self._source) if self._source else []


def _public(path: str) -> ModuleType | None:
    """The namespace that scripts reach as `tf.<path>`."""
    found: Any = importlib.import_module("rtensor")
    for part in filter(None, path.split(".")):
        if part in vars(found) and part not in dir(found):
            return None  # one of our internal folders
        found = getattr(found, part, None)
        if not isinstance(found, ModuleType):
            return None
    return found  # type: ignore[no-any-return]


class _Finder:
    """Finds and loads every module whose name starts with `tensorflow`, so that an installed one is never reached."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, _, rest = name.partition(".")
        if root != "tensorflow":
            return None
        if rest in _COUNTERPARTS:
            source: ModuleType | None = importlib.import_module(f"rtensor.{_COUNTERPARTS[rest]}")
        else:
            source = _public(_PUBLIC_HOMES.get(rest, rest))
        if source is None and not any(module.startswith(f"{rest}.") for module in _PUBLIC_HOMES | _COUNTERPARTS):
            raise ModuleNotFoundError(f"rtensor does not provide the module {name}.", name=name)
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _View(spec.name, spec.loader_state)

    def exec_module(self, module: ModuleType) -> None:
        """A view has no code."""


_FINDER = _Finder()


def use_as_tensorflow() -> None:
    """Make `import tensorflow` find rtensor from now on, in this process. An installed TensorFlow is not touched."""
    if not isinstance(sys.modules.get("tensorflow"), _View | None):
        raise RuntimeError("The real TensorFlow is imported already. Restart Python, and call this before it loads.")
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
