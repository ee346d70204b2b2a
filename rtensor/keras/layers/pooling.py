"""Pooling layers. Unless they are given `strides`, the windows lie side by side."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.shape import TensorShape
from rtensor.keras import backend
from rtensor.keras.layers._base import Configured, sizes_in
from rtensor.layers.arguments import as_sizes, one_of
from rtensor.layers.input_spec import InputSpec, after_windows


class Pooling(Configured):
    """What the layers that pool over windows share."""

    _rank: int
    _mode: str

    def _set_up(self) -> None:
        self.pool_size: Any = as_sizes(self.pool_size, self._rank, "pool_size")
        self.strides: Any = self.pool_size if self.strides is None else as_sizes(self.strides, self._rank, "strides")
        self.padding: str = one_of("padding", self.padding, "valid", "same")
        self.input_spec = InputSpec(ndim=self._rank + 2)

    def call(self, inputs: Any) -> Any:
        options = self.padding, self.data_format, self._mode
        if self._rank > 1:
            pool = backend.pool2d if self._rank == 2 else backend.pool3d
            return pool(inputs, self.pool_size, self.strides, *options)
        column = 2 if self.data_format == "channels_last" else 3
        images, window, strides = backend.expand_dims(inputs, column), (*self.pool_size, 1), (*self.strides, 1)
        return backend.squeeze(backend.pool2d(images, window, strides, *options), column)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return after_windows(self, input_shape, self.pool_size, [1] * self._rank)


class _GlobalPooling(Configured):
    _rank: int
    _mode: str

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())

    def _set_up(self) -> None:
        self.input_spec = InputSpec(ndim=self._rank + 2)
        first = 1 if self.data_format == "channels_last" else 2
        self._axes = list(range(first, first + self._rank))

    def call(self, inputs: Any) -> Any:
        return (backend.max if self._mode == "max" else backend.mean)(inputs, self._axes)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return TensorShape([size for axis, size in enumerate(sizes_in(input_shape)) if axis not in self._axes])


class MaxPooling1D(Pooling):
    """The largest value of each window of a batch of sequences."""

    _rank, _mode = 1, "max"

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class MaxPooling2D(Pooling):
    """The largest value of each window of a batch of images."""

    _rank, _mode = 2, "max"

    def __init__(
        self,
        pool_size: Any = (2, 2),
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class MaxPooling3D(Pooling):
    """The largest value of each window of a batch of volumes."""

    _rank, _mode = 3, "max"

    def __init__(
        self,
        pool_size: Any = (2, 2, 2),
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class AveragePooling1D(Pooling):
    """The mean of each window of a batch of sequences."""

    _rank, _mode = 1, "avg"

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = "channels_last",
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class AveragePooling2D(Pooling):
    """The mean of each window of a batch of images."""

    _rank, _mode = 2, "avg"

    def __init__(
        self,
        pool_size: Any = (2, 2),
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class AveragePooling3D(Pooling):
    """The mean of each window of a batch of volumes."""

    _rank, _mode = 3, "avg"

    def __init__(
        self,
        pool_size: Any = (2, 2, 2),
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())


class GlobalMaxPooling1D(_GlobalPooling):
    """The largest value of each channel of a batch of sequences."""

    _rank, _mode = 1, "max"

    def __init__(self, data_format: str | None = "channels_last", **kwargs: Any) -> None:
        self._configure(locals())


class GlobalMaxPooling2D(_GlobalPooling):
    """The largest value of each channel of a batch of images."""

    _rank, _mode = 2, "max"


class GlobalMaxPooling3D(_GlobalPooling):
    """The largest value of each channel of a batch of volumes."""

    _rank, _mode = 3, "max"


class GlobalAveragePooling1D(_GlobalPooling):
    """The mean of each channel of a batch of sequences, over the steps that are not masked."""

    _rank, _mode = 1, "avg"
    supports_masking = True

    def __init__(self, data_format: str | None = "channels_last", **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None:
            return super().call(inputs)
        weights = backend.expand_dims(backend.cast(mask, inputs.dtype), 3 - self._axes[0])
        return backend.sum(inputs * weights, self._axes) / backend.sum(weights, self._axes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return None


class GlobalAveragePooling2D(_GlobalPooling):
    """The mean of each channel of a batch of images."""

    _rank, _mode = 2, "avg"


class GlobalAveragePooling3D(_GlobalPooling):
    """The mean of each channel of a batch of volumes."""

    _rank, _mode = 3, "avg"
