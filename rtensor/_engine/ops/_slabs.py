"""A convolution of volumes and its two gradients: for each tap along the depth, one of images.

Volumes here are NDHWC, and filters are [depth, height, width, in, out].
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.static import Array
from rtensor._engine.ops import _patches
from rtensor._engine.ops.windows import Span


def _images(volumes: Array) -> Array:
    return volumes.reshape(len(volumes) * volumes.shape[1], *volumes.shape[2:])


def _add_to(volumes: Array, images: Array) -> None:
    volumes += images.reshape(volumes.shape)


def convolve(xp: Any, x: Array, filters: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((len(x), *(span.windows for span in spans), filters.shape[-1]), x.dtype)
    for tap, windows, positions in spans[0].taps():
        _add_to(result[:, windows], _patches.convolve(xp, _images(x[:, positions]), filters[tap], spans[1:]))
    return result


def filter_gradient(xp: Any, x: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((*(span.window for span in spans), x.shape[-1], upstream.shape[-1]), x.dtype)
    for tap, windows, positions in spans[0].taps():
        result[tap] = _patches.filter_gradient(xp, _images(x[:, positions]), _images(upstream[:, windows]), spans[1:])
    return result


def input_gradient(xp: Any, filters: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((len(upstream), *(span.size for span in spans), filters.shape[-2]), upstream.dtype)
    for tap, windows, positions in spans[0].taps():
        shares = _patches.input_gradient(xp, filters[tap], _images(upstream[:, windows]), spans[1:])
        _add_to(result[:, positions], shares)
    return result
