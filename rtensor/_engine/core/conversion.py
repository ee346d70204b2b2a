"""The protocol by which a value of any class stands for a tensor. Variables use it, and so may a library's classes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.tensor import Tensor, TensorLike

#: Their conversion cannot be changed.
_NUMBERS = (int, float, np.generic, np.ndarray)


class _Converter(NamedTuple):
    priority: int
    base_type: type
    function: Callable[..., Any]


_registry: list[_Converter] = []
_dense_types: list[type] = []


def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Let values of `base_type` stand wherever a tensor can.

    `conversion_func(value, dtype=None, name=None, as_ref=False)` gives a tensor, or `NotImplemented` to leave the value
    to the next function. The lowest priority comes first, and among equals the one that was registered first.
    """
    kinds = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(kind, type) for kind in kinds):
        raise TypeError(f"base_type must be a type or a tuple of types, not {base_type!r}.")
    if any(issubclass(kind, _NUMBERS) for kind in kinds):
        raise TypeError("Cannot register conversions for Python's numbers, or for NumPy's scalars and arrays.")
    if not callable(conversion_func):
        raise TypeError(f"conversion_func must be callable, not {conversion_func!r}.")
    _registry.extend(_Converter(priority, kind, conversion_func) for kind in kinds)
    for cached in (converters_of, is_tensor_class, is_custom_class):
        cached.cache_clear()


@functools.cache
def converters_of(kind: type) -> list[_Converter]:
    found = [] if issubclass(kind, _NUMBERS) else [each for each in _registry if issubclass(kind, each.base_type)]
    return sorted(found, key=lambda each: each.priority)


@functools.cache
def is_tensor_class(kind: type) -> bool:
    """Whether the class has a conversion function, other than one that takes any list or tuple."""
    return any(not issubclass(list, base) and not issubclass(tuple, base) for _, base, _ in converters_of(kind))


def is_tensor_like(value: Any) -> bool:
    """Whether `value` stands for a tensor, and is no literal."""
    return is_tensor_class(type(value))  # type: ignore[arg-type]


@functools.cache
def is_custom_class(kind: type) -> bool:
    """Whether it is a library's class that stands for tensors."""
    return is_tensor_class(kind) and not issubclass(kind, TensorLike)


def has_custom_classes() -> bool:
    """Whether a library has registered a function."""
    return len(_registry) > 1


def declared_dtype(value: Any) -> DType | None:
    """The dtype of the tensor that `value` stands for, if it tells. A literal has none."""
    if isinstance(value, TensorLike):
        return value.dtype.base_dtype
    dtype = getattr(value, "dtype", None) if is_tensor_class(type(value)) else None  # type: ignore[arg-type]
    return dtype.base_dtype if isinstance(dtype, DType) else None


def run_converters(value: Any, dtype: DType | None, name: str | None, as_ref: bool = False) -> Tensor | None:
    """What the first function that accepts `value` makes of it."""
    if isinstance(value, Tensor):
        return value if as_ref else value._as_tensor()
    for _, base_type, function in converters_of(type(value)):  # type: ignore[arg-type]
        if function is _convert_own:  # which ignores `dtype`, so that the caller can word the error
            return _convert_own(value, dtype, name, as_ref)
        result = function(value, dtype=dtype, name=name, as_ref=as_ref)
        if result is NotImplemented:
            continue
        if not isinstance(result, TensorLike if as_ref else Tensor):  # an eager variable is its own reference
            raise RuntimeError(f"The conversion function for {base_type.__name__} gave {result!r}, which is no Tensor.")
        if dtype is not None and not dtype.is_compatible_with(result.dtype):
            raise RuntimeError(
                f"The conversion function for {base_type.__name__} was asked for {dtype.name}, "
                f"but gave {result.dtype.name}."
            )
        return result  # type: ignore[return-value]
    return None


def convert_custom(value: Any, as_ref: bool = False) -> Any:
    """The tensor for a value of a library's class. Any other value stays as it is."""
    if not is_custom_class(type(value)):  # type: ignore[arg-type]
        return value
    tensor = run_converters(value, None, None, as_ref)
    return value if tensor is None else tensor


def _convert_own(value: TensorLike, dtype: DType | None, name: str | None, as_ref: bool) -> Tensor:
    return value._as_graph_element() if as_ref and value._is_mutable else value._as_tensor()


register_tensor_conversion_function(TensorLike, _convert_own)


def register_dense_tensor_like_type(tensor_type: type) -> None:
    """Make `tf.is_tensor` hold for a class, which must have the properties `name` and `dtype`."""
    for name in ("name", "dtype"):
        if not isinstance(getattr(tensor_type, name, None), property):
            raise TypeError(f"Type {tensor_type.__name__} does not define a `{name}` property.")
    _dense_types.append(tensor_type)


def is_tensor(x: Any) -> bool:
    """Whether `x` is a tensor, dense or sparse, or a variable, or of a class that says that it is like one."""
    return isinstance(x, (TensorLike, *_dense_types)) or bool(getattr(x, "is_tensor_like", False))
