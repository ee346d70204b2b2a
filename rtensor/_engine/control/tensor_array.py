"""`TensorArray`: a list of tensors that a loop can fill and read, at the same cost per item whatever its size."""

from __future__ import annotations

import copy
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.counting import SIZE_OPS, advance, count_op, uncounted
from rtensor._engine.core.dims import Dims, are_compatible, combine, is_known, show
from rtensor._engine.core.dtypes import DType, as_dtype
from rtensor._engine.core.errors import InvalidArgumentError, OutOfRangeError, reject_unsupported
from rtensor._engine.core.limits import check_items
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape, as_dims
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, dependencies, joining, lists, reductions, shapes
from rtensor._engine.ops.build import as_integers, convert, known_value
from rtensor._engine.ops.eager import refusing_as


@dataclass
class _Items:
    """The items' dtype and shape. All versions of an array share it, so a read after a loop knows what it wrote."""

    dtype: DType
    dims: Dims
    infers_shape: bool


class TensorArray:
    """Tensors of one dtype, each written once. A write returns the array to use from then on.

    An item that was never written reads as zeros. `clear_after_read`, `tensor_array_name` and
    `colocate_with_first_write_call` are only hints.
    """

    def __new__(cls, *arguments: Any, **keywords: Any) -> TensorArray:
        return super().__new__(_EagerTensorArray if cls is TensorArray and executing_eagerly() else cls)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        reject_unsupported("tf.TensorArray", handle=handle, flow=flow)
        if size is None:
            raise ValueError("Size must be provided. For an array that grows, pass size=0 and dynamic_size=True.")
        self._items = _Items(as_dtype(dtype).base_dtype, as_dims(element_shape), bool(infer_shape))
        self.dynamic_size = bool(dynamic_size)
        with name_scope(name, "TensorArray", [size]) as scope:
            self._start(_int32(size, "size"), scope)

    def _start(self, size: Tensor, scope: str) -> None:
        self._size = size
        count_op(size)
        with uncounted():
            self.flow = self._empty = lists.reserve(size, self.dtype, scope)

    def _as_one_op(self, *inputs: Tensor) -> AbstractContextManager[None]:
        """A block that counts as one op of TensorFlow's, which reads the array's handle, its flow and `inputs`."""
        count_op(self._empty.op, self.flow, *inputs)
        return uncounted()

    @property
    def dtype(self) -> DType:
        return self._items.dtype

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._items.dims)

    def _with_flow(self, flow: Tensor) -> TensorArray:
        other = copy.copy(self)
        other.flow = flow
        return other

    def identity(self) -> TensorArray:
        """The same array, under the control dependencies that are open."""
        return self._with_flow(dependencies.identity(self.flow))

    def size(self, name: str | None = None) -> Tensor:
        count = self._known_size()
        with self._as_one_op():
            return lists.length(self.flow, name or "TensorArraySizeV3") if count is None else convert(count, name=name)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        with name_scope(name, "TensorArrayReadV3", [self.flow, index]) as scope:
            index = _int32(index, "index")
            with self._as_one_op(index):
                return lists.get_item(self.flow, index, self._shape(), self.dtype, scope)

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        with name_scope(name, "TensorArrayWrite", [self.flow, index, value]):
            index, value = _int32(index, "index"), self._accept(value)
            with self._as_one_op(index, value):
                flow = self._reaching(self.flow, index) if self.dynamic_size else self.flow
                return self._with_flow(lists.set_item(flow, index, value))

    def stack(self, name: str | None = None) -> Tensor:
        """All items, along a new first axis."""
        with name_scope(name, "TensorArrayStack", [self.flow]):
            count_op(self._empty.op, self.flow)  # the size
            count_op(0, 1)  # the range up to it
            with self._as_one_op():
                rows = lists.stack(self.flow, self._shape(), self.dtype, "TensorArrayGatherV3")
        if rows._dims:
            rows.set_shape([self._known_size(), *rows._dims[1:]])
        return rows

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """Write each row of `value` as the item of its number."""
        with name_scope(name, "TensorArrayUnstack", [self.flow, value]):
            if not is_tensor_like(value):
                count_op()  # TensorFlow converts it twice
            value = self._accept(value, has_rows=True)
            if self.flow is not self._empty:
                return self.scatter(constants.range(0, shapes.shape(value)[0]), value)
            advance(SIZE_OPS)
            count_op(0, 1)  # the range up to that size
            with self._as_one_op(value):
                return self._with_flow(self._sized(lists.from_rows(value)))

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The items at `indices`, along a new first axis."""
        with name_scope(name, "TensorArrayGatherV3", [self.flow, indices]) as scope:
            indices = _int32(indices, "indices")
            with self._as_one_op(indices):
                return lists.gather(self.flow, indices, self._shape(), self.dtype, scope)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """Write each row of `value` at its entry of `indices`."""
        with name_scope(name, "TensorArrayScatter", [self.flow, indices, value]):
            indices, value = _int32(indices, "indices"), self._accept(value, has_rows=True)
            with self._as_one_op(indices, value):
                flow = self._reaching(self.flow, reductions.reduce_max(indices)) if self.dynamic_size else self.flow
                return self._with_flow(lists.scatter(flow, value, indices))

    def concat(self, name: str | None = None) -> Tensor:
        """All items, joined along their first axis."""
        with name_scope(name, "TensorArrayConcatV3", [self.flow]) as scope, self._as_one_op():
            return lists.concat(self.flow, self._shape(), self.dtype, scope)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """Write `lengths[i]` rows of `value` as item `i`."""
        with name_scope(name, "TensorArraySplit", [self.flow, value, lengths]):
            value, lengths = convert(value, self.dtype, "value"), as_integers(lengths, "lengths")
            sizes = set(lengths._static.entries() or [None])
            if value._dims:
                self._learn((sizes.pop() if len(sizes) == 1 else None, *value._dims[1:]))
            lengths = casts.cast(lengths, dtypes.int64)
            with self._as_one_op(value, lengths):
                return self._with_flow(lists.add([self.flow, self._sized(lists.split(value, lengths))]))

    def close(self, name: str | None = None) -> Any:
        """An op that does nothing: a run frees an array when it is done with it."""
        return dependencies.no_op(name)

    def _known_size(self) -> int | None:
        size = None if self.dynamic_size else known_value(self._size)
        return None if size is None else int(size)

    def _shape(self) -> Tensor:
        return lists.shape_input(self._items.dims)

    def _reaching(self, flow: Tensor, index: Tensor) -> Tensor:
        return lists.resize(flow, arithmetic.maximum(lists.length(flow), index + 1))

    def _sized(self, flow: Tensor) -> Tensor:
        """A new list at the size of this one, or beyond if that may grow."""
        size = lists.length(self.flow)
        return self._reaching(flow, size - 1) if self.dynamic_size else lists.resize(flow, size)

    def _accept(self, value: Any, has_rows: bool = False) -> Tensor:
        tensor = convert(value, self.dtype, "value")
        if has_rows and tensor._dims == ():
            raise ValueError(f"A TensorArray cannot be filled with the rows of a scalar: {tensor!r}")
        self._learn(tensor._dims[has_rows:] if tensor._dims is not None else None)
        return tensor

    def _learn(self, dims: Dims) -> None:
        items = self._items
        if not are_compatible(items.dims, dims):
            raise ValueError(
                f"Inconsistent shapes: saw {show(dims)} but expected {show(items.dims)}. "
                "For items of several shapes, pass infer_shape=False."
            )
        if items.infers_shape:
            items.dims = combine(items.dims, dims)


def _int32(value: Any, name: str) -> Tensor:
    tensor = as_integers(value, name)
    if not tensor.dtype.is_integer:
        raise TypeError(f"The {name} of a TensorArray must be of an integer type, not {tensor.dtype.name}.")
    return casts.cast(tensor, dtypes.int32)


class _EagerTensorArray(TensorArray):
    """A Python list of tensors, which a tape follows by itself. As in TensorFlow, writes change it in place."""

    def _start(self, size: Any, scope: str) -> None:
        self._tensors: list[Tensor | None] = []
        self._grow(int(size))
        self.flow = convert(0)

    def _grow(self, count: int) -> None:
        if count > len(self._tensors):
            with refusing_as("TensorArray"):
                check_items(count)
            self._tensors += [None] * (count - len(self._tensors))

    def identity(self) -> TensorArray:
        return self

    def size(self, name: str | None = None) -> Tensor:
        return convert(len(self._tensors))

    def _place(self, index: Any, may_grow: bool) -> int:
        place, count = int(index), len(self._tensors)
        if place < 0 or (place >= count and not may_grow):
            raise OutOfRangeError(None, None, f"A TensorArray of size {count} has no index {place}.")
        self._grow(place + 1)
        return place

    def _zeros(self, *count: int) -> Tensor:
        dims = self._items.dims
        if not is_known(dims):
            dims = next((x._dims for x in self._tensors if x is not None), () if count else None)
        if dims is None:
            raise InvalidArgumentError(None, None, "Cannot read a TensorArray with no items and no element_shape.")
        return constants.zeros([*count, *dims], self.dtype)

    def read(self, index: Any, name: str | None = None) -> Tensor:
        item = self._tensors[self._place(index, may_grow=False)]
        return self._zeros() if item is None else item

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        item = self._accept(value)
        self._tensors[self._place(index, self.dynamic_size)] = item
        return self

    def stack(self, name: str | None = None) -> Tensor:
        return self.gather(range(len(self._tensors)))

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        rows = self._accept(value, has_rows=True)
        if (count := rows.shape.as_list()[0] or 0) > len(self._tensors) and not self.dynamic_size:
            raise ValueError(f"Cannot unstack {count} tensors into a TensorArray of static size {len(self._tensors)}.")
        return self.scatter(range(count), rows)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        items = [self.read(index) for index in np.asarray(indices)]
        return joining.stack(items) if items else self._zeros(0)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        for index, row in zip(np.asarray(indices), joining.unstack(self._accept(value, has_rows=True)), strict=True):
            self.write(index, row)
        return self

    def concat(self, name: str | None = None) -> Tensor:
        return joining.concat([self.read(index) for index in range(len(self._tensors))], 0)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        for index, part in enumerate(joining.split(convert(value, self.dtype), lengths)):
            self.write(index, part)
        return self
