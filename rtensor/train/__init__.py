"""`tf.train`: optimisers, schedules and checkpoints."""

import importlib as _importlib
import importlib.util as _util
import typing as _typing

from rtensor.core.missing import missing_name as _missing_name
from rtensor.train.adam import *
from rtensor.train.adaptive import *
from rtensor.train.gradient_descent import *
from rtensor.train.moving_averages import *
from rtensor.train.optimizer import Optimizer as Optimizer
from rtensor.train.proximal import *
from rtensor.train.schedules import *
from rtensor.train.steps import *


def _file_functions() -> dict[str, _typing.Any]:
    """The names that deal with files. They need protobuf, so they load on first use."""
    modules = [_importlib.import_module(f"{__name__}.{name}") for name in ("checkpoints", "graph_files", "saver")]
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def __getattr__(name: str) -> _typing.Any:
    # Python asks here before it imports a submodule, which may be on behalf of those very modules.
    if name.isidentifier() and not name.startswith("_") and _util.find_spec(f"{__name__}.{name}") is None:
        globals().update(_file_functions())
    return globals()[name] if name in globals() else _missing_name(__name__)(name)


def __dir__() -> list[str]:
    return sorted({*_file_functions(), *globals()})
