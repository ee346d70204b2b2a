"""`tf.compat.v1`: the top-level namespace, under the name that TensorFlow 2 gives it."""

import typing as _typing

import rtensor as _tf

if _typing.TYPE_CHECKING:
    from rtensor import *

__version__ = _tf.__version__


def __getattr__(name: str) -> _typing.Any:
    if name == "__all__":
        return [item for item in dir(_tf) if not item.startswith("_")]
    value = globals()[name] = getattr(_tf, name)
    return value


def __dir__() -> list[str]:
    return dir(_tf)
