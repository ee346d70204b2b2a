"""Variables that are stored in parts along one axis, and the functions that choose the number of parts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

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


class PartitionInfo:
    """What an initialiser is told of the variable of which it makes a part."""

    def __init__(self, full_shape: Sequence[int], var_offset: Sequence[int]) -> None:
        self.full_shape = _sizes(full_shape, "full_shape")
        self.var_offset = self._of_full_rank(var_offset, "var_offset")
        if any(start < 0 or start >= max(size, 1) for start, size in zip(var_offset, full_shape, strict=True)):
            raise ValueError(f"var_offset {var_offset} lies outside the full shape {full_shape}.")

    def _of_full_rank(self, sizes: Any, label: str) -> list[int]:
        if len(found := _sizes(sizes, label)) != len(self.full_shape):
            raise ValueError(f"{label} {found} must have the rank of the full shape {self.full_shape}.")
        return found

    def single_slice_dim(self, shape: Sequence[int]) -> int | None:
        """The one axis along which a part of this shape is smaller than the whole, if any."""
        rows = list(zip(self.var_offset, self._of_full_rank(shape, "shape"), self.full_shape, strict=True))
        axes = [axis for axis, (_, size, full) in enumerate(rows) if size != full]
        if len(axes) > 1 or any(start + size > full for start, size, full in rows):
            raise ValueError(f"{shape} at {self.var_offset} is no slice of {self.full_shape} along one axis.")
        return axes[0] if axes else None

    def single_offset(self, shape: Sequence[int]) -> int:
        """Where the part starts along that axis."""
        axis = self.single_slice_dim(shape)
        return 0 if axis is None else self.var_offset[axis]


def _sizes(sizes: Any, label: str) -> list[int]:
    if not isinstance(sizes, Sequence) or isinstance(sizes, str):
        raise TypeError(f"{label} must be a sequence of integers, not {sizes!r}.")
    return list(sizes)


class PartitionedVariable(TensorLike):
    """What `get_variable` gives under a partitioner. Ops read it as the whole; iterating gives its parts."""

    _is_mutable = False

    def __init__(
        self, name: str, shape: Any, dtype: DType, variable_list: Sequence[Variable], partitions: Sequence[int]
    ) -> None:
        self._name, self.shape, self._dtype = name, TensorShape(shape), dtype
        if not variable_list or min(partitions, default=0) < 1:
            raise ValueError(f"The parts of {name} must not be empty, and their counts {partitions} must be positive.")
        places: dict[Variable, Any] = {part: part._save_slice_info for part in variable_list}
        if not all(place and list(place.full_shape) == self.shape.as_list() for place in places.values()):
            raise ValueError(f"Each part of {name} must have a save_slice_info with the full shape {self.shape}.")
        self._variable_list = sorted(places, key=lambda part: list(places[part].var_offset))
        self._partitions = list(partitions)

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

    def _get_partitions(self) -> list[int]:
        return self._partitions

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
    if partitions[axis] > max(sizes[axis], 1):
        raise ValueError(f"Cannot divide {name} of shape {sizes} into {partitions} parts: some would be empty.")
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
