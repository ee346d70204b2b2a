"""Dropout and noise, which act only in training."""

from __future__ import annotations

import math
from typing import Any

from rtensor import nn
from rtensor._engine.ops.build import convert
from rtensor.keras import backend
from rtensor.keras.layers._base import Elementwise
from rtensor.layers.flags import choose
from rtensor.layers.input_spec import InputSpec

#: What `selu` tends to, far below 0.
_SELU_FLOOR = -1.7580993408473766


class _Noise(Elementwise):
    def call(self, inputs: Any, training: Any = None) -> Any:
        training = backend.learning_phase() if training is None else training
        return choose(training, lambda: self._disturb(inputs), lambda: backend.identity(inputs))

    def _disturb(self, inputs: Any) -> Any:
        raise NotImplementedError


class Dropout(_Noise):
    """Zeroes a random share `rate` of the inputs, and scales up the rest. It chooses once for each of `noise_shape`."""

    def __init__(self, rate: Any, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        self._configure(locals())

    def _get_noise_shape(self, inputs: Any) -> Any:
        if not isinstance(self.noise_shape, list | tuple):
            return self.noise_shape
        sizes = backend.shape(inputs)
        return convert([sizes[axis] if size is None else size for axis, size in enumerate(self.noise_shape)])

    def _disturb(self, inputs: Any) -> Any:
        return nn.dropout(inputs, noise_shape=self._get_noise_shape(inputs), seed=self.seed, rate=self.rate)


class _SpatialDropout(Dropout):
    _rank: int
    _further_arguments = {"noise_shape": None, "seed": None}  # noqa: RUF012
    data_format = "channels_last"

    def _set_up(self) -> None:
        self.input_spec = InputSpec(ndim=self._rank + 2)

    def _get_noise_shape(self, inputs: Any) -> Any:
        sizes, kept = backend.shape(inputs), (0, 1 if self.data_format == "channels_first" else self._rank + 1)
        return [sizes[axis] if axis in kept else 1 for axis in range(self._rank + 2)]


class SpatialDropout1D(_SpatialDropout):
    """Drops whole channels of sequences."""

    _rank = 1

    def __init__(self, rate: Any, **kwargs: Any) -> None:
        self._configure(locals())


class SpatialDropout2D(_SpatialDropout):
    """Drops whole channels of images."""

    _rank = 2

    def __init__(self, rate: Any, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class SpatialDropout3D(_SpatialDropout):
    """Drops whole channels of volumes."""

    _rank = 3

    def __init__(self, rate: Any, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())


class AlphaDropout(Dropout):
    """A dropout that keeps the mean and the variance of the outputs of `selu` (Klambauer et al., 2017)."""

    def _disturb(self, inputs: Any) -> Any:
        if not 0 < self.rate < 1:
            return backend.identity(inputs)
        shape = self._get_noise_shape(inputs) if self.noise_shape else backend.shape(inputs)
        kept = backend.cast(backend.random_uniform(shape, seed=self.seed) >= self.rate, inputs.dtype)
        scale = 1 / math.sqrt((1 - self.rate) * (1 + self.rate * _SELU_FLOOR**2))
        return scale * (inputs * kept + _SELU_FLOOR * (1 - self.rate - kept))


class GaussianNoise(_Noise):
    """Adds normal noise."""

    def __init__(self, stddev: Any, **kwargs: Any) -> None:
        self._configure(locals())

    def _disturb(self, inputs: Any) -> Any:
        return inputs + backend.random_normal(backend.shape(inputs), 0.0, self.stddev, inputs.dtype)


class GaussianDropout(_Noise):
    """Multiplies by normal noise, of the mean and the variance that `Dropout`'s mask has."""

    def __init__(self, rate: Any, **kwargs: Any) -> None:
        self._configure(locals())

    def _disturb(self, inputs: Any) -> Any:
        if not 0 < self.rate < 1:
            return backend.identity(inputs)
        deviation = math.sqrt(self.rate / (1 - self.rate))
        return inputs * backend.random_normal(backend.shape(inputs), 1.0, deviation, inputs.dtype)
