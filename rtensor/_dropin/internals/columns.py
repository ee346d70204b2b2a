"""`_DenseColumn`: the base of a library's own feature columns, which have TensorFlow's private methods."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.shapes import reshape
from rtensor.feature_column.columns import Batch, VectorColumn


class DenseColumn(VectorColumn):
    """A subclass gives `_parse_example_spec`, `_transform_feature`, `_variable_shape` and `_get_dense_tensor`."""

    _parse_example_spec: Any
    _transform_feature: Any
    _variable_shape: Any
    _get_dense_tensor: Any

    @property
    def parse_example_spec(self) -> Any:
        return self._parse_example_spec

    @property
    def _width(self) -> int:
        return int(TensorShape(self._variable_shape).num_elements() or 0)

    def _transform(self, batch: Batch) -> Any:
        return self._transform_feature(SimpleNamespace(get=batch.__getitem__))

    def _vectors(self, batch: Batch) -> Tensor:
        values = self._get_dense_tensor(SimpleNamespace(get=batch.__getitem__), trainable=True)
        return reshape(values, [-1, self._width])
