"""R's operators and generic functions, in terms of `tf`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import rtensor as tf
from rtensor._engine.core import dtypes
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import TensorLike
from rtensor._rbridge.values import RArray, RList

#: The generics that are one function of `tf`, which is looked up on use.
_TF_NAMES = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "truediv", "^": "pow", "%%": "mod", "%/%": "floordiv",
    "==": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal",
    "&": "logical_and", "|": "logical_or", "!": "logical_not", "unary -": "negative", "%*%": "matmul",
    "ceiling": "ceil", "Re": "real", "Im": "imag", "Mod": "abs", "Arg": "angle", "Conj": "conj", "t": "transpose",
    "sum": "reduce_sum", "prod": "reduce_prod", "min": "reduce_min", "max": "reduce_max", "mean": "reduce_mean",
    "all": "reduce_all", "any": "reduce_any",
    **{name: name for name in (
        "abs", "sign", "sqrt", "floor", "exp", "expm1", "log1p", "sin", "cos", "tan", "asin", "acos", "atan",
        "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "lgamma", "digamma",
    )},
}  # fmt: skip

#: For objects that are not tensors, such as dtypes and sizes.
_PYTHON_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow,
    "%%": operator.mod, "%/%": operator.floordiv, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge, "&": operator.and_, "|": operator.or_,
    "!": operator.not_, "unary -": operator.neg, "unary +": operator.pos,
}  # fmt: skip


def _tf(name: str, *operands: Any, **options: Any) -> Any:
    return getattr(tf, name)(*operands, **options)


def _log(x: Any, base: Any = None) -> Any:
    if base is None or base == math.e:
        return _tf("log", x)
    base = _tf("convert_to_tensor", base, x.dtype)  # as the tensorflow package did: the count of ops seeds later ones
    return _tf("log", x) / _tf("log", base)


def _round(x: Any, digits: float = 0) -> Any:
    return _tf("round", x * 10.0**digits) / 10.0**digits if digits else _tf("round", x)


_FORMULAS: dict[str, Callable[..., Any]] = {
    "unary +": lambda x: x,
    "log": _log,
    "log2": lambda x: _log(x, 2),
    "log10": lambda x: _log(x, 10),
    "round": _round,
    "sinpi": lambda x: _tf("sin", x * math.pi),
    "cospi": lambda x: _tf("cos", x * math.pi),
    "tanpi": lambda x: _tf("tan", x * math.pi),
}


def apply_generic(name: str, /, *operands: Any, **options: Any) -> Any:
    if not any(isinstance(operand, TensorLike) for operand in operands):
        return _PYTHON_OPERATORS[name](*operands)
    if name in _FORMULAS:
        return _FORMULAS[name](*operands, **options)
    if name not in _TF_NAMES:
        raise NotImplementedError(f"R's {name}() is not defined for tensors. Look for a tf$ function that does it.")
    if options or (name.isalpha() and len(operands) > 1):
        raise TypeError(f"R's {name}() takes one tensor and nothing else. For more, use tf${_TF_NAMES[name]}().")
    return _tf(_TF_NAMES[name], *operands)


def shape_of(x: Any) -> TensorShape:
    return TensorShape(x.shape)


def dim(x: TensorLike) -> list[int | None] | None:
    shape = shape_of(x)
    return shape.as_list() if shape else None


def extract(x: TensorLike, *entries: Any) -> Any:
    """`x[entries]`, where an entry may also be a vector. As in R, each vector picks along its own axis."""
    axes = [entry for entry in entries if entry is not None]
    ellipsis = next((position for position, entry in enumerate(axes) if entry is ...), len(axes))
    for position, entry in enumerate(axes):
        if _is_vector(entry):
            x = _pick(x, entry, position if position < ellipsis else position - len(axes))
    return x[tuple(slice(None) if _is_vector(entry) else entry for entry in entries)]


def _is_vector(entry: Any) -> bool:
    return isinstance(entry, RArray | RList) or (isinstance(entry, TensorLike) and len(dim(entry) or ()) == 1)


def _pick(x: TensorLike, indices: Any, axis: int) -> Any:
    if not isinstance(indices, TensorLike):
        indices = indices.to_array(dtypes.int32)
        if (from_end := indices < 0).any():
            indices = _tf("shape", x)[axis] * from_end.astype(np.int32) + indices
    elif indices.dtype.is_bool:
        indices = _tf("where", indices)[:, 0]
    return _tf("gather", x, indices, axis=axis)
