"""Keras's pooling layers, which here must be given `strides`."""

from __future__ import annotations

from typing import Any

from rtensor.keras import layers
from rtensor.keras.layers.pooling import Pooling
from rtensor.layers._base import Layer


class _Pooling(Pooling, Layer):
    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        if strides is None:
            raise ValueError("`strides` must be an integer or a list of them, not None.")
        self._configure(locals())


class MaxPooling1D(layers.MaxPooling1D, _Pooling):
    """The largest value of each window of a batch of sequences."""

    __init__ = _Pooling.__init__


class MaxPooling2D(layers.MaxPooling2D, _Pooling):
    """The largest value of each window of a batch of images."""

    __init__ = _Pooling.__init__


class MaxPooling3D(layers.MaxPooling3D, _Pooling):
    """The largest value of each window of a batch of volumes."""

    __init__ = _Pooling.__init__


class AveragePooling1D(layers.AveragePooling1D, _Pooling):
    """The mean of each window of a batch of sequences."""

    __init__ = _Pooling.__init__


class AveragePooling2D(layers.AveragePooling2D, _Pooling):
    """The mean of each window of a batch of images."""

    __init__ = _Pooling.__init__


class AveragePooling3D(layers.AveragePooling3D, _Pooling):
    """The mean of each window of a batch of volumes."""

    __init__ = _Pooling.__init__
