"""A tensor that lists its non-zero elements."""

from __future__ import annotations

from typing import Any, NamedTuple

from rtensor._engine.core import dtypes
from rtensor._engine.core.defaults import session_for
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert


class SparseTensorValue(NamedTuple):
    """What a run gives for a `SparseTensor`, and what one is fed."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor:
    """In a tensor of shape `dense_shape`, the element at each row of `indices` is the matching one of `values`."""

    is_tensor_like = True  # for `tf.is_tensor`
    __array_priority__ = 100  # so that `array * sparse` comes here

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        with name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self.indices = convert(indices, dtypes.int64, "indices")
            self.values = convert(values, name="values")
            self.dense_shape = convert(dense_shape, dtypes.int64, "dense_shape")
        count, rank = self.indices.shape.with_rank(2).as_list()
        self.values.shape.assert_is_compatible_with([count])
        self.dense_shape.shape.assert_is_compatible_with([rank])

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        value = sparse_tensor_value
        if isinstance(value, SparseTensor):
            return value
        if not isinstance(value, SparseTensorValue):
            raise TypeError(f"Input must be a SparseTensor or a SparseTensorValue, not {value!r}.")
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def graph(self) -> Graph:
        return self.indices.graph

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._dims)

    @property
    def _dims(self) -> Dims:
        return self.dense_shape._static.entries()

    @property
    def _parts(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.indices, self.values, self.dense_shape

    def get_shape(self) -> TensorShape:
        return self.shape

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Compute the `SparseTensorValue` in `session`, or in the default session."""
        return session_for(self.values, session, "eval").run(self, feed_dict)

    def _with_values(self, values: Any) -> SparseTensor:
        return SparseTensor(self.indices, values, self.dense_shape)

    def _scaled(self, dense: Any, divides: bool) -> SparseTensor:
        from rtensor._engine.ops.sparse_algebra import scaled  # its ops are built on this class

        return scaled(self, dense, divides)

    def __mul__(self, dense: Any) -> SparseTensor:
        return self._scaled(dense, divides=False)

    __rmul__ = __mul__

    def __truediv__(self, dense: Any) -> SparseTensor:
        return self._scaled(dense, divides=True)

    def __str__(self) -> str:
        return f"SparseTensor(indices={self.indices!s}, values={self.values!s}, dense_shape={self.dense_shape!s})"
