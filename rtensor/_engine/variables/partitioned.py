"""Variables that are stored in parts along one axis, and the functions that choose the number of parts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rtensor._engine.core.dtypes import DType, string
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import control_dependencies, name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops import dependencies, joining
from rtensor._engine.ops.build import convert
from rtensor._engine.variables.variable import SaveSliceInfo, Variable

#: From `shape=` and `dtype=`, the number of parts along each axis.
Partitioner = Callable[..., Sequence[int]]


class PartitionInfo(NamedTuple):
    """What an initialiser is told of the variable of which it makes a part."""

    full_shape: list[int]
    var_offset: list[int]


class PartitionedVariable(TensorLike):
    """What `get_variable` gives under a partitioner. Ops read it as the whole; iterating gives its parts."""

    _is_mutable = False

    def __init__(
        self, name: str, shape: Any, dtype: DType, variable_list: Sequence[Variable], partitions: Sequence[int]
    ) -> None:
        self._name, self.shape, self._dtype = name, TensorShape(shape), dtype
        self._variable_list, self._partitions = list(variable_list), list(partitions)

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def graph(self) -> Graph:
        return self._variable_list[0].graph

    @property
    def trainable(self) -> bool:
        return self._variable_list[0].trainable

    def get_shape(self) -> TensorShape:
        return self.shape

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._variable_list)

    def __len__(self) -> int:
        return len(self._variable_list)

    def _get_variable_list(self) -> list[Variable]:
        return self._variable_list

    def as_tensor(self) -> Tensor:
        """The parts, joined."""
        with control_dependencies(None):
            return self._as_graph_element()

    def _as_graph_element(self) -> Tensor:
        with name_scope(f"{self._name}/ConcatPartitions/", values=self._variable_list):
            parts, axis = self._variable_list, _axis(self._partitions)
            whole = joining.concat(parts, axis) if len(parts) > 1 else parts[0]
        with name_scope(None):
            return dependencies.identity(whole, self._name)

    def _each(self, method: str, value: Any, use_locking: bool, name: str | None, read_value: bool) -> list[Any]:
        axis = _axis(self._partitions)
        if not isinstance(value, list | PartitionedVariable):
            value = joining.split(convert(value, self._dtype), [part.shape.as_list()[axis] for part in self], axis)
        pairs = enumerate(zip(self, value, strict=True))
        return [getattr(part, method)(x, use_locking, name and f"{name}_{n}", read_value) for n, (part, x) in pairs]

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        """For each part, an op that sets it. A list holds the value of each part."""
        return self._each("assign", value, use_locking, name, read_value)

    def assign_add(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """For each part, an op that adds to it."""
        return self._each("assign_add", value, use_locking, name, read_value)

    def assign_sub(
        self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """For each part, an op that subtracts from it."""
        return self._each("assign_sub", value, use_locking, name, read_value)

    def __repr__(self) -> str:
        return f"<PartitionedVariable '{self._name}' shape={self.shape} in {len(self)} parts>"


def _axis(partitions: Sequence[int]) -> int:
    return next((axis for axis, count in enumerate(partitions) if count > 1), 0)


def places(name: str, sizes: list[int], partitions: Sequence[int]) -> list[SaveSliceInfo]:
    """Where each part lies. If the axis does not divide evenly, the first parts are one longer."""
    if len(partitions) != len(sizes) or min(partitions) < 1 or sum(count > 1 for count in partitions) > 1:
        raise ValueError(f"The partitioner must divide {name} of shape {sizes} along one axis, not into {partitions}.")
    axis, found = _axis(partitions), []
    length, longer = divmod(sizes[axis], partitions[axis])
    for number in range(partitions[axis]):
        offset, shape = [0] * len(sizes), list(sizes)
        offset[axis], shape[axis] = number * length + min(number, longer), length + (number < longer)
        found.append(SaveSliceInfo(name, sizes, offset, shape))
    return found


def _along(axis: int, count: Callable[[int, int], int], bytes_per_string: int = 0) -> Partitioner:
    """`count` takes the length of the axis, and the bytes of the whole variable."""

    def partition(shape: Any, dtype: DType) -> list[int]:
        sizes = [int(size) for size in TensorShape(shape)]
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"Cannot partition a variable of shape {sizes} along axis {axis}.")
        item_size = bytes_per_string if dtype is string else dtype.size
        partitions = [1] * len(sizes)
        partitions[axis] = max(1, min(sizes[axis], count(sizes[axis], math.prod(sizes) * item_size)))
        return partitions

    return partition


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    """This many parts, or one for each index of a shorter axis."""
    return _along(axis, lambda length, size: num_shards)


def min_max_variable_partitioner(
    max_partitions: int = 1, axis: int = 0, min_slice_size: int = 256 << 10, bytes_per_string_element: int = 16
) -> Partitioner:
    """A part for each `min_slice_size` bytes, but at most `max_partitions`."""
    return _along(axis, lambda _, size: min(max_partitions, math.ceil(size / min_slice_size)), bytes_per_string_element)


def variable_axis_size_partitioner(
    max_shard_bytes: int, axis: int = 0, bytes_per_string_element: int = 16, max_shards: int | None = None
) -> Partitioner:
    """As few parts as keep each within `max_shard_bytes`, but at most `max_shards`."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1 or (max_shards is not None and max_shards < 1):
        raise ValueError("max_shard_bytes, bytes_per_string_element and max_shards must be positive.")

    def count(length: int, size: int) -> int:
        return min(math.ceil(length / max(1, max_shard_bytes * length // max(1, size))), max_shards or length)

    return _along(axis, count, bytes_per_string_element)
