"""What a user is told about a TensorFlow name that rtensor does not have."""

import sys
from collections.abc import Callable
from typing import NoReturn

from rtensor._engine.core.out_of_scope import remark

#: Names that TensorFlow itself dropped at 1.0.
_RENAMED = {
    "mul": "multiply",
    "sub": "subtract",
    "neg": "negative",
    "pack": "stack",
    "unpack": "unstack",
    "select": "where",
    "batch_matmul": "matmul",
    "inv": "reciprocal",
}


def missing_name(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for the public module of this name."""
    spelling = module.replace("rtensor", "tf", 1)

    def refuse(name: str) -> NoReturn:
        message = f"rtensor does not provide {spelling}.{name}." + remark(f"{spelling}.{name}".removeprefix("tf."))
        if name in _RENAMED and _RENAMED[name] in vars(sys.modules[module]):
            message += f" TensorFlow 1.0 renamed it to {spelling}.{_RENAMED[name]}."
        raise AttributeError(message, name=name, obj=sys.modules[module])

    return refuse
