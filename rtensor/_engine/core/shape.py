"""`TensorShape` and `Dimension`: the public classes for partly known shapes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from rtensor._engine.core import hooks
from rtensor._engine.core.dims import Dims, Size, are_compatible, combine, element_count, is_known, loosen


def _as_size(value: Any) -> Size:
    if value is None or isinstance(value, Dimension):
        return None if value is None else value.value
    size = int(value)
    if size != value and not isinstance(value, str):
        raise ValueError(f"Ambiguous dimension: {value}")
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return size


def dims_of(shape: Any) -> Dims:
    """The shape that a TensorShapeProto describes."""
    if any(dim.size < -1 for dim in shape.dim):
        raise ValueError(f"No tensor has the shape {[dim.size for dim in shape.dim]}.")
    return None if shape.unknown_rank else tuple(None if dim.size < 0 else dim.size for dim in shape.dim)


def as_dims(shape: Any) -> Dims:
    """Read anything that users write for a shape. A lone number is the size of a vector."""
    if shape is None or isinstance(shape, TensorShape):
        return None if shape is None else shape._dims
    try:
        sizes = iter([shape] if isinstance(shape, str) else shape)
    except TypeError:
        if hasattr(shape, "unknown_rank"):  # a TensorShapeProto, whose class may be another library's
            return dims_of(shape)
        sizes = iter([shape])
    return tuple(map(_as_size, sizes))


def _on_sizes(function: Callable[[int, int], Any], wrap: Callable[[Any], Any]) -> Callable[[Dimension, Any], Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            size = _as_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        return wrap(None if self.value is None or size is None else function(self.value, size))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Callable[[Dimension, Any], Any]:
    return _on_sizes(function, lambda answer: answer)


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Dimension, Any], Any]:
    return _on_sizes(function, lambda size: Dimension(size))


class Dimension:
    """The size of one axis. Arithmetic on an unknown size gives an unknown size, and a comparison `None`."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value: Size = _as_size(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.value,)

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __floordiv__ = _arithmetic(operator.floordiv)
    __mod__ = _arithmetic(operator.mod)
    __rsub__ = _arithmetic(lambda right, left: left - right)
    __rfloordiv__ = _arithmetic(lambda right, left: left // right)
    __rmod__ = _arithmetic(lambda right, left: left % right)

    def is_compatible_with(self, other: Any) -> bool:
        return are_compatible((self.value,), (_as_size(other),))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        self.assert_is_compatible_with(other)
        return Dimension(other if self.value is None else self.value)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("This size is not known before a run. Use tf.shape(x) for the size that x has in a run.")
        return self.value

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"


class TensorShape:
    """What is known of a tensor's shape before a run."""

    __slots__ = ("_dims",)

    def __init__(self, dims: Any) -> None:
        self._dims: Dims = as_dims(dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dims,)

    @property
    def rank(self) -> int | None:
        return None if self._dims is None else len(self._dims)

    @property
    def ndims(self) -> int | None:
        return self.rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self._dims is None else list(self)

    def as_list(self) -> list[Size]:
        return list(self._sizes("as_list() is not defined on an unknown TensorShape."))

    def _sizes(self, complaint: str) -> tuple[Size, ...]:
        if self._dims is None:
            raise ValueError(complaint)
        return self._dims

    def num_elements(self) -> int | None:
        return element_count(self._dims)

    def is_fully_defined(self) -> bool:
        return is_known(self._dims)

    def is_compatible_with(self, other: Any) -> bool:
        return are_compatible(self._dims, as_dims(other))

    def as_proto(self) -> Any:
        """The shape as a `TensorShapeProto`."""
        return hooks.shape_proto(self._dims)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def assert_has_rank(self, rank: int) -> None:
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}")

    def assert_same_rank(self, other: Any) -> None:
        other = TensorShape(other)
        if other.rank is not None and self.rank not in (None, other.rank):
            raise ValueError(f"Shapes {self} and {other} must have the same rank")

    def merge_with(self, other: Any) -> TensorShape:
        self.assert_is_compatible_with(other)
        return TensorShape(combine(self._dims, as_dims(other)))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        return TensorShape(loosen(self._dims, as_dims(other)))

    def concatenate(self, other: Any) -> TensorShape:
        theirs = as_dims(other)
        return TensorShape(None if self._dims is None or theirs is None else self._dims + theirs)

    def with_rank(self, rank: int) -> TensorShape:
        self.assert_has_rank(rank)
        return self if self else TensorShape([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self and len(self) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self and len(self) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def __bool__(self) -> bool:
        return self._dims is not None

    def __len__(self) -> int:
        return len(self._sizes("Cannot take the length of shape with unknown rank."))

    def __iter__(self) -> Iterator[Dimension]:
        return map(Dimension, self._sizes("Cannot iterate over a shape with unknown rank."))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return Dimension(None if self._dims is None else self._dims[key])
        if self._dims is not None:
            return TensorShape(self._dims[key])
        start, stop = key.start or 0, key.stop
        return TensorShape(None if stop is None or min(start, stop) < 0 else [None] * len(range(stop)[key]))

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        """As in TensorFlow, an unknown size equals nothing, not even another unknown size."""
        try:
            return self._dims == as_dims(other) and None not in (self._dims or ())
        except (TypeError, ValueError):
            return NotImplemented

    def __str__(self) -> str:
        if self._dims is None:
            return "<unknown>"
        return "(" + ", ".join(map(str, self)) + (",)" if len(self) == 1 else ")")

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"
