"""A convolution and its two gradients as matrix products, over the patches of a few images or rows at a time.

Images here are NHWC, and filters are [height, width, in, out].
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rtensor.core.static import Array
from rtensor.ops._windows import Span

#: A block has about this many elements of patches, so that they stay in the cache until BLAS reads them.
_CACHED_ELEMENTS = 2**17
#: Long patches get a larger block, since BLAS repacks the filter for every product: up to this many of them,
_EFFICIENT_PATCHES = 512
#: and this many elements. Only a single row of patches can exceed it.
_MOST_ELEMENTS = 2**22
#: With fewer channels than this, copying runs quicker along the rows of one channel than across the channels.
_FEW_CHANNELS = 5


class _Block(NamedTuple):
    """Whole images, or some rows of one. Either way `outputs` picks a contiguous part of the result."""

    outputs: tuple[slice, slice]
    rows: Span
    columns: Span


def _blocks(batch: int, channels: int, spans: Sequence[Span]) -> Iterator[_Block]:
    rows, columns = spans
    length = rows.window * columns.window * channels
    if not (length and rows.windows and columns.windows):
        return
    elements = min(max(_CACHED_ELEMENTS, _EFFICIENT_PATCHES * length), _MOST_ELEMENTS)
    height = max(elements // (length * columns.windows), 1)
    images = max(height // rows.windows, 1)
    for image, row in itertools.product(range(0, batch, images), range(0, rows.windows, height)):
        yield _Block((slice(image, image + images), slice(row, row + height)), rows.part(row, row + height), columns)


def _zeros(xp: Any, shape: Sequence[int], dtype: Any) -> Any:
    """Images, stored channel by channel if there are few of those."""
    if shape[3] >= _FEW_CHANNELS:
        return xp.zeros(shape, dtype)
    return xp.zeros((shape[3], *shape[:3]), dtype).transpose(1, 2, 3, 0)


def _overlap(span: Span) -> tuple[slice, slice]:
    """The positions that the windows reach: counted from the first tap, and in the input."""
    start = max(-span.before, 0)
    stop = max(min(span.reach - span.before, span.size), start)
    return slice(start + span.before, stop + span.before), slice(start, stop)


def _patches(xp: Any, x: Array, block: _Block) -> Any:
    """A matrix with a row for each window of the block, in the order of the filter's first three axes."""
    (images, _), rows, columns = block
    x, channels = x[images], x.shape[3]
    padded = _zeros(xp, (len(x), rows.reach, columns.reach, channels), x.dtype)
    (to_rows, from_rows), (to_columns, from_columns) = _overlap(rows), _overlap(columns)
    padded[:, to_rows, to_columns] = x[:, from_rows, from_columns]
    image, row, column, channel = padded.strides
    windows = xp.lib.stride_tricks.as_strided(
        padded,
        (len(x), rows.windows, columns.windows, rows.window, columns.window, channels),
        (image, row * rows.stride, column * columns.stride, row * rows.dilation, column * columns.dilation, channel),
    )
    length = math.prod(windows.shape[3:])
    if channels < _FEW_CHANNELS:
        return xp.ascontiguousarray(windows.transpose(3, 4, 5, 0, 1, 2)).reshape(length, -1).T
    return xp.ascontiguousarray(windows).reshape(-1, length)


def _matrix(array: Array) -> Array:
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])


def convolve(xp: Any, x: Array, filters: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((len(x), *(span.windows for span in spans), filters.shape[3]), x.dtype)
    weights = _matrix(filters)
    for block in _blocks(len(x), x.shape[3], spans):
        xp.matmul(_patches(xp, x, block), weights, out=_matrix(result[block.outputs]))
    return result


def filter_gradient(xp: Any, x: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((*(span.window for span in spans), x.shape[3], upstream.shape[3]), x.dtype)
    total = _matrix(result)
    for block in _blocks(len(x), x.shape[3], spans):
        total += _patches(xp, x, block).T @ _matrix(upstream[block.outputs])
    return result


def input_gradient(xp: Any, filters: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    """Each tap's share of every window, added back at the position that the tap read."""
    channels = filters.shape[2]
    result = _zeros(xp, (len(upstream), *(span.size for span in spans), channels), upstream.dtype)
    backwards = xp.ascontiguousarray(filters.swapaxes(2, 3))
    for block in _blocks(len(upstream), channels, spans):
        part, target = upstream[block.outputs], result[block.outputs[0]]
        if channels < _FEW_CHANNELS:
            shares = (_matrix(filters) @ _matrix(part).T).reshape(*filters.shape[:3], *part.shape[:3])
            shares = shares.transpose(0, 1, 3, 4, 5, 2)
        else:
            shares = (_matrix(part) @ backwards).reshape(*filters.shape[:2], *part.shape[:3], channels)
        for (i, from_rows, rows), (j, from_columns, columns) in itertools.product(
            block.rows.taps(), block.columns.taps()
        ):
            reached = target[:, rows, columns]
            reached += shares[i, j, :, from_rows, from_columns]
    return result
