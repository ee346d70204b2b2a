"""Depthwise convolution with several filters for each channel. They share its patches, so it is a product of matrices.

Images are [batch, height, width, in], and results and their gradients are [batch, height, width, in, multiplier].
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from rtensor._engine.backend import blas
from rtensor._engine.core.static import Array
from rtensor._engine.ops.windows import Span

#: Patches are copied out of as many images at a time as give about this many elements.
_BLOCK = 1 << 20


def _blocks(images: Array, spans: Sequence[Span]) -> Iterator[slice]:
    each = images.shape[3] * math.prod(span.window * span.windows for span in spans)
    step = max(_BLOCK // max(each, 1), 1)
    return (slice(start, start + step) for start in range(0, len(images), step))


def _patch_shape(images: Array, spans: Sequence[Span]) -> tuple[int, ...]:
    return images.shape[3], *(span.window for span in spans), len(images), *(span.windows for span in spans)


def _taps(spans: Sequence[Span]) -> Iterator[tuple[Any, Any]]:
    """For each tap, an index into the patches, and one into images whose channels come first."""
    for (i, to_rows, from_rows), (j, to_columns, from_columns) in itertools.product(*(x.taps() for x in spans)):
        yield (slice(None), i, j, slice(None), to_rows, to_columns), (..., from_rows, from_columns)


def _patches(xp: Any, images: Array, spans: Sequence[Span]) -> Any:
    """As [in, taps, windows]."""
    planes, patches = images.transpose(3, 0, 1, 2).copy(), xp.zeros(_patch_shape(images, spans), images.dtype)
    for windows, positions in _taps(spans):
        patches[windows] = planes[positions]
    return patches.reshape(len(patches), math.prod(patches.shape[1:3]), math.prod(patches.shape[3:]))


def _by_channel(x: Array) -> Any:
    """[..., in, multiplier] as [in, the other axes in one, multiplier]."""
    return x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:]).swapaxes(0, 1)


def convolve(xp: Any, images: Array, filters: Array, spans: Sequence[Span], out: Array) -> None:
    for block in _blocks(images, spans):
        products = blas.matmul(_patches(xp, images[block], spans).swapaxes(1, 2), _by_channel(filters))
        out[block] = products.swapaxes(0, 1).reshape(out[block].shape)


def input_gradient(xp: Any, filters: Array, upstream: Array, spans: Sequence[Span], out: Array) -> None:
    for block in _blocks(out, spans):
        shares = blas.matmul(_by_channel(filters), _by_channel(upstream[block]).swapaxes(1, 2))
        shares = shares.reshape(_patch_shape(out[block], spans))
        planes = xp.zeros((out.shape[3], *out[block].shape[:3]), out.dtype)
        for windows, positions in _taps(spans):
            planes[positions] += shares[windows]
        out[block] = planes.transpose(1, 2, 3, 0)


def filter_gradient(xp: Any, images: Array, upstream: Array, spans: Sequence[Span], out: Array) -> None:
    """`out` must start as zeros."""
    for block in _blocks(images, spans):
        products = blas.matmul(_patches(xp, images[block], spans), _by_channel(upstream[block]))
        out += products.swapaxes(0, 1).reshape(out.shape)
