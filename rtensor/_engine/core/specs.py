"""Descriptions of values, without the values."""

from __future__ import annotations

import abc
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor


class CompositeTensor:
    """The base of a library's values that consist of several tensors. `tf.nest` treats one as a leaf."""


class TypeSpec(abc.ABC):
    """What a family of values has in common. A subclass lists that in `_serialize`, as its constructor takes it."""

    @property
    @abc.abstractmethod
    def value_type(self) -> type:
        """The class of the values."""

    @abc.abstractmethod
    def _serialize(self) -> tuple[Any, ...]: ...

    @staticmethod
    def from_value(value: Any) -> TypeSpec:
        """The spec of a tensor or of a composite tensor."""
        if isinstance(value, Tensor):
            return TensorSpec(value.shape, value.dtype)
        if isinstance(value, CompositeTensor):
            return value._type_spec  # type: ignore[attr-defined, no-any-return]
        raise TypeError(f"Could not build a TypeSpec for {value!r}.")

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value fits both."""
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else self._spec_of(spec_or_value)
        return (
            other is not None and type(other) is type(self) and _are_compatible(self._serialize(), other._serialize())
        )

    def _spec_of(self, value: Any) -> TypeSpec | None:
        """A value of another class has no spec of this one."""
        return None if isinstance(value, Tensor) and self.value_type is not Tensor else self.from_value(value)

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        """The narrowest spec that the values of both fit."""
        if type(other) is not type(self):
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}.")
        return type(self)(*_widened(self._serialize(), other._serialize()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeSpec) and _key(self) == _key(other)

    def __hash__(self) -> int:
        return hash(_key(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._serialize()

    def __repr__(self) -> str:
        return f"{type(self).__name__}{self._serialize()!r}"


def _key(part: Any) -> Any:
    if isinstance(part, TypeSpec):
        return type(part), _key(part._serialize())
    if isinstance(part, TensorShape):
        return TensorShape, None if part.ndims is None else tuple(part.as_list())
    if isinstance(part, dict):
        return _key(sorted(part.items()))
    return tuple(map(_key, part)) if isinstance(part, list | tuple) else part


def _are_compatible(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return isinstance(b, dict) and _are_compatible(sorted(a.items()), sorted(b.items()))
    if isinstance(a, list | tuple):
        return isinstance(b, list | tuple) and len(a) == len(b) and all(map(_are_compatible, a, b))
    return bool(a.is_compatible_with(b) if isinstance(a, TypeSpec | TensorShape | dtypes.DType) else a == b)


def _widened(a: Any, b: Any) -> Any:
    if isinstance(a, list | tuple) and len(a) == len(b):
        return tuple(map(_widened, a, b))
    if isinstance(a, TensorShape):
        return a.most_specific_compatible_shape(b)
    if isinstance(a, TypeSpec):
        return a.most_specific_compatible_type(b)
    if a != b:
        raise ValueError(f"Types are not compatible: {a!r} and {b!r}.")
    return a


class TensorSpec(TypeSpec):
    """A shape, a dtype and perhaps a name."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), dtypes.as_dtype(dtype), name

    @classmethod
    def from_spec(cls, spec: TensorSpec, name: str | None = None) -> TensorSpec:
        return cls(spec.shape, spec.dtype, name or spec.name)

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        if not isinstance(tensor, Tensor):
            raise ValueError(f"`tensor` should be a tf.Tensor, not {tensor!r}.")
        is_eager = getattr(tensor, "graph", None) is None
        return cls(tensor.shape, tensor.dtype, name or (None if is_eager else tensor.op.name))

    @property
    def value_type(self) -> type:
        return Tensor

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether the dtypes agree and the shapes may."""
        return self.dtype.is_compatible_with(spec_or_tensor.dtype) and self.shape.is_compatible_with(
            spec_or_tensor.shape
        )

    def most_specific_compatible_type(self, other: TypeSpec) -> TensorSpec:
        if not isinstance(other, TensorSpec) or self.dtype != other.dtype:
            raise ValueError(f"Types are not compatible: {self!r} and {other!r}.")
        name = self.name if self.name == other.name else None
        return TensorSpec(self.shape.most_specific_compatible_shape(other.shape), self.dtype, name)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self.name

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
