"""Pooling layers."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.pooling import avg_pool, avg_pool3d, max_pool, max_pool3d
from rtensor.layers._base import Layer
from rtensor.layers.arguments import as_data_format, as_sizes, one_of
from rtensor.layers.input_spec import InputSpec, after_windows


class _Pooling(Layer):
    _rank: int
    _averages = False

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.pool_size = as_sizes(pool_size, self._rank, "pool_size")
        self.strides = as_sizes(strides, self._rank, "strides")
        self.padding, self.data_format = one_of("padding", padding, "valid", "same"), as_data_format(data_format)
        self.input_spec = InputSpec(ndim=self._rank + 2)

    def call(self, inputs: Any) -> Tensor:  # type: ignore[override]
        if self._rank == 3:
            layout = "NDHWC" if self.data_format == "channels_last" else "NCDHW"
            pool3d = avg_pool3d if self._averages else max_pool3d
            return pool3d(inputs, self.pool_size, self.strides, self.padding.upper(), layout)
        pool = avg_pool if self._averages else max_pool
        layout, column = ("NHWC", 2) if self.data_format == "channels_last" else ("NCHW", 3)
        if self._rank == 2:
            return pool(inputs, self.pool_size, self.strides, self.padding.upper(), layout)
        images, window, strides = shapes.expand_dims(inputs, column), (*self.pool_size, 1), (*self.strides, 1)
        return shapes.squeeze(pool(images, window, strides, self.padding.upper(), layout), column)

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return after_windows(self, input_shape, self.pool_size, [1] * self._rank)


class MaxPooling1D(_Pooling):
    """The largest value of each window of a batch of sequences."""

    _rank = 1


class MaxPooling2D(_Pooling):
    """The largest value of each window of a batch of images."""

    _rank = 2


class MaxPooling3D(_Pooling):
    """The largest value of each window of a batch of volumes."""

    _rank = 3


class AveragePooling1D(_Pooling):
    """The mean of each window of a batch of sequences."""

    _rank, _averages = 1, True


class AveragePooling2D(_Pooling):
    """The mean of each window of a batch of images."""

    _rank, _averages = 2, True


class AveragePooling3D(_Pooling):
    """The mean of each window of a batch of volumes."""

    _rank, _averages = 3, True
