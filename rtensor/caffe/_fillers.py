"""Fillers, and the random numbers that they and the layers draw."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor.caffe._blob import Blob
from rtensor.caffe._errors import require, show
from rtensor.caffe.proto import caffe_pb2

_seeded: np.random.Generator | None = None


def set_random_seed(seed: int) -> None:
    """Make fillers, dropout and shuffling repeat. The numbers are not Caffe's own."""
    global _seeded
    _seeded = np.random.default_rng(seed)


def generator() -> np.random.Generator:
    """For the draws that are to be made now."""
    return _seeded or seeds.fresh_generator()


def in_order(count: int, is_shuffled: bool) -> Iterator[int]:
    """The numbers below `count`. Without a seed, a forked child shuffles the rest for itself."""
    order, fork_count = generator().permutation(count) if is_shuffled else np.arange(count), seeds.fork_count
    for position in range(count):
        if fork_count != seeds.fork_count and is_shuffled and not _seeded:
            generator().shuffle(order[position:])
            fork_count = seeds.fork_count
        yield order[position]


class Filler:
    """Gives a blob its first values, by the settings in a `FillerParameter`."""

    def __init__(self, param: Any = None) -> None:
        self._param = caffe_pb2.FillerParameter() if param is None else param

    def fill(self, blob: Blob) -> None:
        require(blob.count, f"A blob of shape {show(blob.shape)} has nothing to fill.")
        require(self._param.sparse == -1 or isinstance(self, GaussianFiller), "Only the gaussian filler can be sparse.")
        blob._take(np.asarray(self._values(blob)))

    def _values(self, blob: Blob) -> Array:
        raise NotImplementedError

    def _fan(self, blob: Blob) -> float:
        fan_in, fan_out = (blob.count / size for size in (*blob.shape, 1, 1)[:2])
        param = self._param
        return float({param.FAN_IN: fan_in, param.FAN_OUT: fan_out}.get(param.variance_norm, (fan_in + fan_out) / 2))


def _uniform(blob: Blob, low: float, high: float) -> Array:
    require(low <= high, f"The filler's min {low:g} is above its max {high:g}.")
    return generator().random(blob.shape, np.float32) * (high - low) + low


def _gaussian(blob: Blob, mean: float, std: float) -> Array:
    require(std > 0, f"The filler's std must be positive, not {std:g}.")
    return generator().standard_normal(blob.shape, np.float32) * std + mean


class ConstantFiller(Filler):
    """`value` everywhere."""

    def _values(self, blob: Blob) -> Array:
        return np.broadcast_to(np.float32(self._param.value), blob.shape)


class UniformFiller(Filler):
    """From `min` to `max`."""

    def _values(self, blob: Blob) -> Array:
        return _uniform(blob, self._param.min, self._param.max)


class GaussianFiller(Filler):
    """With `mean` and `std`. If `sparse` is set, about that many numbers along the first axis are not zero."""

    def _values(self, blob: Blob) -> Array:
        values, sparse = _gaussian(blob, self._param.mean, self._param.std), self._param.sparse
        return values if sparse < 0 else values * (_uniform(blob, 0, blob.num) < sparse)


class PositiveUnitballFiller(Filler):
    """Positive numbers that sum to 1 for each index of the first axis."""

    def _values(self, blob: Blob) -> Array:
        values = _uniform(blob, 0, 1)
        return np.asarray(values / values.sum(tuple(range(1, values.ndim)), keepdims=True))


class XavierFiller(Filler):
    """Uniform, with a variance of 1 over the fan that `variance_norm` names."""

    def _values(self, blob: Blob) -> Array:
        limit = math.sqrt(3 / self._fan(blob))
        return _uniform(blob, -limit, limit)


class MSRAFiller(Filler):
    """Gaussian, with a variance of 2 over the fan that `variance_norm` names."""

    def _values(self, blob: Blob) -> Array:
        return _gaussian(blob, 0, math.sqrt(2 / self._fan(blob)))


class BilinearFiller(Filler):
    """The kernel with which a Deconvolution interpolates."""

    def _values(self, blob: Blob) -> Array:
        is_square = len(blob.shape) == 4 and blob.height == blob.width
        require(is_square, f"The bilinear filler needs square kernels, not the shape {show(blob.shape)}.")
        factor = math.ceil(blob.width / 2)
        ramp = 1 - abs(np.arange(blob.width) / factor - (2 * factor - 1 - factor % 2) / (2 * factor))
        return np.broadcast_to(np.outer(ramp, ramp), blob.shape)


_FILLERS = {
    "bilinear": BilinearFiller,
    "constant": ConstantFiller,
    "gaussian": GaussianFiller,
    "msra": MSRAFiller,
    "positive_unitball": PositiveUnitballFiller,
    "uniform": UniformFiller,
    "xavier": XavierFiller,
}


def get_filler(param: Any) -> Filler:
    """The filler that the `type` of a `FillerParameter` names."""
    require(param.type in _FILLERS, f"Unknown filler type {param.type!r}. The types are {', '.join(_FILLERS)}.")
    return _FILLERS[param.type](param)
