"""Gamma and Poisson numbers. Each is found by trial and error, from a stretch of the stream that it has to itself."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.ops.philox import Stream
from rtensor._engine.ops.sampling import RESERVED, normal, pieces, uniform

_KNUTH_BELOW = 10
_SERIES_BELOW = 1e6


class _Supply:
    """Numbers of one kind for many lanes. A lane that has none left maps its next block, and uses it from the back."""

    def __init__(self, stream: Stream, next_block: Array, mapping: Callable[[Array], Array]) -> None:
        self._stream, self._next_block, self._mapping = stream, next_block, mapping
        self._left = np.zeros(len(next_block), np.intp)
        self._numbers = mapping(np.zeros((len(next_block), 4), np.uint32))

    def take(self, lanes: Array) -> Array:
        if (empty := lanes[self._left[lanes] == 0]).size:
            self._numbers[empty] = self._mapping(self._stream.at(self._next_block[empty]))
            self._next_block[empty] += 1
            self._left[empty] = self._numbers.shape[1]
        self._left[lanes] -= 1
        numbers: Array = self._numbers[lanes, self._left[lanes]]
        return numbers


def for_each(stream: Stream, sampler: Callable[..., Array], parameters: Array, count: int, dtype: Any) -> Array:
    """`count` rows, of one number for each of the `parameters`. The stream runs down the columns, in float64."""
    columns = np.empty(parameters.size * count, dtype)
    for piece in pieces(columns.size):
        lanes = np.arange(piece.start, piece.stop, dtype=np.uint64)
        columns[piece] = sampler(stream, lanes * RESERVED, parameters[lanes // count].astype(np.float64))
    return np.ascontiguousarray(columns.reshape(parameters.size, count).T)


def gamma(stream: Stream, next_block: Array, alpha: Array) -> Array:
    """By Marsaglia and Tsang's method (2000)."""
    uniforms = _Supply(stream, next_block, functools.partial(uniform, dtype=np.float64))
    normals = _Supply(stream, next_block, functools.partial(normal, dtype=np.float64))
    sample = np.empty_like(alpha)
    exponential, small = np.flatnonzero(alpha == 1), np.flatnonzero(alpha < 1)
    sample[exponential] = -np.log(1 - uniforms.take(exponential))
    modes = alpha + np.where(alpha < 1, 2 / 3, -1 / 3)
    is_pending = alpha != 1
    while (lanes := np.flatnonzero(is_pending)).size:
        x = normals.take(lanes)
        root = 1 + x / (3 * np.sqrt(modes[lanes]))
        lanes, x, cube = lanes[root > 0], x[root > 0], root[root > 0] ** 3
        u, mode = uniforms.take(lanes), modes[lanes]
        sample[lanes] = mode * cube
        is_pending[lanes] = (u >= 1 - 0.0331 * (x * x) ** 2) & (
            np.log(u) >= x * x / 2 + mode * (1 - cube + np.log(cube))
        )
    sample[small] *= uniforms.take(small) ** (1 / alpha[small])  # these were drawn for alpha + 1
    return sample


def gamma_slope(alpha: Array, sample: Array) -> Array:
    """How a gamma number moves with `alpha` while its quantile stays put: -(d cdf / d alpha) / pdf."""
    from scipy import special

    a, x = (array.astype(np.float64) for array in np.broadcast_arrays(alpha, sample))
    slope = np.where(x > 0, x / a / special.exprel(np.log(x / a)), 0)  # the limit, off by about 1 / (6 alpha)
    by_series = (a < _SERIES_BELOW) & (x > 0)
    a, x = a[by_series], x[by_series]
    term, weight, total = x / a, special.digamma(a + 1) - np.log(x), np.zeros_like(x)
    while (term > 1e-17 * abs(total)).any():  # the power series of the cdf, differentiated term by term
        total += term * weight
        a += 1
        term *= x / a
        weight += 1 / a
    slope[by_series] = total
    return slope


def poisson(stream: Stream, next_block: Array, rate: Array, highest: float) -> Array:
    """Counts up to `highest`."""
    uniforms = _Supply(stream, next_block, functools.partial(uniform, dtype=np.float64))
    counts, products = np.zeros_like(rate), np.ones_like(rate)
    lanes = np.flatnonzero(rate < _KNUTH_BELOW)
    while lanes.size:  # Knuth's method: multiply until the product falls to exp(-rate)
        products[lanes] *= uniforms.take(lanes)
        lanes = lanes[products[lanes] > np.exp(-rate[lanes])]
        counts[lanes] += 1
    lanes = np.flatnonzero(rate >= _KNUTH_BELOW)
    while lanes.size:
        counts[lanes], is_accepted = _propose_counts(rate[lanes], uniforms.take(lanes) - 0.5, uniforms.take(lanes))
        lanes = lanes[~is_accepted | (counts[lanes] > highest)]
    return counts


def _propose_counts(rate: Array, u: Array, v: Array) -> tuple[Array, Array]:
    """One trial of Hörmann's transformed rejection (1993), with its constants and letters."""
    from scipy import special

    b = 0.931 + 2.53 * np.sqrt(rate)
    a = -0.059 + 0.02483 * b
    margin = 0.5 - abs(u)
    k = np.floor((2 * a / margin + b) * u + rate + 0.43)
    surely_in = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
    surely_out = (k < 0) | ((margin < 0.013) & (v > margin))
    height = np.log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b))
    return k, surely_in | (~surely_out & (height <= -rate + k * np.log(rate) - special.gammaln(k + 1)))
