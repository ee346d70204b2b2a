"""A tensor that is zero outside some rows: the gradient of `gather`."""

from __future__ import annotations

from typing import Any, NamedTuple

from rtensor._engine.core.operation import Operation
from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor, TensorLike
from rtensor._engine.ops.build import apply


class IndexedSlices(TensorLike):
    """Rows `indices` of a tensor of shape `dense_shape` hold `values`. Rows that repeat add up."""

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values = values
        self.indices = indices
        self.dense_shape = dense_shape

    @property
    def shape(self) -> TensorShape:
        return TensorShape(None if self.dense_shape is None else self.dense_shape._static.entries())

    def consumers(self) -> list[Operation]:
        """The ops that read any of the parts."""
        parts = [x for x in (self.values, self.indices, self.dense_shape) if x is not None]
        return list(dict.fromkeys(op for x in parts for op in x.consumers()))

    def _with_values(self, values: Tensor) -> IndexedSlices:
        return IndexedSlices(values, self.indices, self.dense_shape)

    def _as_graph_element(self) -> Tensor:
        return self.values  # type: ignore[no-any-return]

    def _as_tensor(self) -> Tensor:
        if self.dense_shape is None:
            raise ValueError(f"Tensor conversion requested for IndexedSlices without dense_shape: {self}")
        return apply("UnsortedSegmentSum", self.values, self.indices, self.dense_shape[0])

    def __neg__(self) -> IndexedSlices:  # type: ignore[override]
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape!s}"
        return f"IndexedSlices(indices={self.indices!s}, values={self.values!s}{shape})"


class IndexedSlicesValue(NamedTuple):
    """What a run gives for `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any
