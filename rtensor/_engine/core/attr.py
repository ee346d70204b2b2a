"""The types of attrs. In a record, `attr.int` is one that is required, and `attr.int(0)` one with a default."""

from __future__ import annotations

import builtins
import numbers
import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import as_dtype, int32, int64
from rtensor._engine.core.shape import TensorShape

REQUIRED: Any = builtins.object()


@dataclass(frozen=True)
class Attr:
    """The declaration of one attr."""

    #: The field of an AttrValue, or of its list, that holds a value.
    field: str
    #: TensorFlow's name for the type of a value, or of a list's item.
    item_type: str
    convert_item: Callable[[Any], Any] = lambda value: value
    is_list: builtins.bool = False
    default: Any = REQUIRED
    #: The op's callables take it by keyword.
    is_passed: builtins.bool = True
    #: A GraphDef has it.
    is_stored: builtins.bool = True
    is_fixed: builtins.bool = False
    is_later: builtins.bool = False
    #: The values that a caller of `tf.raw_ops` may give, if the shape rule would not refuse the others.
    choices: Collection[Any] | None = None

    def __call__(self, default: Any) -> Attr:
        return replace(self, default=default)

    def among(self, choices: Collection[Any]) -> Attr:
        return replace(self, choices=choices)

    @property
    def node_only(self) -> Attr:
        """The callables do not take it. It names an output's dtype, is for the session, or changes no result."""
        return replace(self, is_passed=False)

    @property
    def fixed(self) -> Attr:
        """Only the default is supported, so the callables do not take it."""
        return replace(self, is_passed=False, is_fixed=True)

    @property
    def private(self) -> Attr:
        """TensorFlow's op has no such attr, so a GraphDef leaves it out."""
        return replace(self, is_stored=False)

    @property
    def later(self) -> Attr:
        """TensorFlow 2 added it, so `tf.raw_ops` lacks it, and a GraphDef has it only if it is not the default."""
        return replace(self, is_later=True)

    @property
    def is_required(self) -> builtins.bool:
        return self.default is REQUIRED

    @property
    def type_name(self) -> str:
        return f"list({self.item_type})" if self.is_list else self.item_type

    def convert(self, value: Any) -> Any:
        """A user's value in the form that ops hold. One of another type raises TypeError or ValueError."""
        if not self.is_list:
            return self.convert_item(value)
        return tuple(map(self.convert_item, _checked(value, list | tuple | np.ndarray | TensorShape)))


def _checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value


def as_text(value: str | bytes) -> str | bytes:
    """Text as ops hold it: `str`, unless it is not UTF-8."""
    try:
        return value if isinstance(value, str) else _checked(value, bytes).decode()
    except UnicodeDecodeError:
        return value


def _as_dims(value: Any) -> Any:
    shape = TensorShape(value)
    return None if shape.ndims is None else tuple(shape.as_list())


bool = Attr("b", "bool", lambda value: builtins.bool(_checked(value, builtins.bool | np.bool_)))
int = Attr("i", "int", operator.index)
float = Attr("f", "float", lambda value: builtins.float(_checked(value, numbers.Real)))
string = Attr("s", "string", as_text)
type = Attr("type", "type", lambda value: as_dtype(value).base_dtype)
shape = Attr("shape", "shape", _as_dims)
tensor = Attr("tensor", "tensor")
func = Attr("func", "func")
ints, floats, strings, types, shapes, funcs = (
    replace(item, is_list=True) for item in (int, float, string, type, shape, func)
)
index_type = type.among((int32, int64))
#: The attrs by which ops share a variable or a resource.
SHARING = {"container": string("").node_only, "shared_name": string("").node_only}
#: Updates of a variable are never lost here, so this changes nothing.
LOCKING = {"use_locking": bool(False).node_only}
SEEDS = {"seed": int(0), "seed2": int(0)}
#: Any Python object, such as a user's function.
object = Attr("", "object").private
