"""How the config of a `Lambda` refers to a function, and how that is found again."""

from __future__ import annotations

import base64
import binascii
import inspect
import re
import secrets
import weakref
from collections.abc import Callable, Mapping
from numbers import Number
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor.keras.utils import get_custom_objects

#: The latest functions that this process has named in a config, by name and module. It can load those without help.
_WRITTEN: dict[tuple[str, str], Callable[[], Any]] = {}
_FUNCTIONS_KEPT = 1024
_VALUES = Number, str, bytes, NoneType, np.ndarray, Dimension, TensorShape, DType, ModuleType, FunctionType


def _holds_only_values(function: Any) -> bool:
    """Whether keeping it for ever keeps no model or graph alive."""
    if not inspect.isfunction(function):
        return False
    held = [inspect.getclosurevars(function).nonlocals, function.__defaults__, function.__kwdefaults__]
    return all(isinstance(item, _VALUES) for item in nest.ANY_KEYS.flatten(held))


def _holder_of(function: Any) -> Callable[[], Any]:
    can_go = type(function).__weakrefoffset__ and not _holds_only_values(function)
    return weakref.ref(function) if can_go else lambda: function


def reference_to(function: Callable[..., Any]) -> tuple[str, str]:
    """Its name and module. Where those may fit other functions too, the module gets a suffix that is this one's."""
    reference = next((key for key, known in _WRITTEN.items() if known() is function), None)
    if reference is None:
        name = getattr(function, "__name__", type(function).__name__)
        module = str(getattr(function, "__module__", None))
        is_unique = name.isidentifier() and getattr(function, "__qualname__", None) == name
        reference = name, module if is_unique and (name, module) not in _WRITTEN else f"{module}#{secrets.token_hex(8)}"
    _WRITTEN.pop(reference, None)
    _WRITTEN[reference] = _holder_of(function)
    if len(_WRITTEN) > _FUNCTIONS_KEPT:
        del _WRITTEN[next(iter(_WRITTEN))]
    return reference


def find(alias: str, name: str | None, module: Any, custom_objects: Mapping[str, Any] | None) -> Any:
    """The custom object of either name, or the function that this process wrote, or `None`."""
    custom = {**get_custom_objects(), **(custom_objects or {})}
    written = _WRITTEN.get((name or "", str(module)))
    return custom.get(alias) or custom.get(name or alias) or (written and written())


def name_in_bytecode(stored: Any) -> str | None:
    """The name of a function that Keras stored with `marshal`, which is not safe to call on a stranger's bytes.

    Up to Python 3.10 they end with the name, a line number of 4 bytes, and a table that starts with its length.
    """
    text = str(stored[0] if isinstance(stored, list | tuple) and stored else stored)
    try:
        code = base64.b64decode(text.replace("\n", ""), validate=True)
    except (binascii.Error, ValueError):  # before Keras 2.1, each character was a byte
        code = text.encode("latin-1", "replace")
    for table in re.finditer(rb"[s\xf3](?=(.{4}))", code, re.DOTALL):
        if int.from_bytes(table[1], "little") == len(code) - table.end() - 4:
            head = code[max(table.start() - 300, 0) : max(table.start() - 4, 0)]
            found = re.search(rb"([\x01-\x2f])(?:\0\0\0)?([A-Za-z_]\w*)\Z", head)
            if found and found[1][0] == len(found[2]):
                return found[2].decode()
    return None


def complaint(layer: str, argument: str, alias: str, name: str | None, is_bytecode: bool) -> str:
    reason = "is stored as bytecode, and rtensor runs no code from a file" if is_bytecode else "is stored by name only"
    other = f" or {{{name!r}: function}}" if name and name.isidentifier() else ""
    return f"The {argument} of the Lambda layer {layer!r} {reason}. Pass custom_objects={{{alias!r}: function}}{other}."
