"""A convolution and its two gradients as matrix products, over a block of patches at a time.

Images here are NHWC, and filters are [height, width, in, out].
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rtensor._engine.backend import blas
from rtensor._engine.core.static import Array
from rtensor._engine.ops.windows import Span

#: A block has about this many elements of patches, so that they stay in the cache until BLAS reads them.
_CACHED_ELEMENTS = 2**17
#: Long patches get a larger block, since BLAS repacks the filter for every product: up to this many of them,
_EFFICIENT_PATCHES = 512
#: and this many elements. Only a single patch can exceed it.
_MOST_ELEMENTS = 2**22
#: With fewer channels than this, copying runs quicker along the rows of one channel than across the channels.
_FEW_CHANNELS = 5


class _Block(NamedTuple):
    """Whole images, whole rows of one, or part of a row. So `outputs` picks a contiguous part of the result."""

    outputs: tuple[slice, slice, slice]
    rows: Span
    columns: Span


def _blocks(batch: int, channels: int, spans: Sequence[Span]) -> Iterator[_Block]:
    rows, columns = spans
    length = rows.window * columns.window * channels
    if not (length and rows.windows and columns.windows):
        return
    elements = min(max(_CACHED_ELEMENTS, _EFFICIENT_PATCHES * length), _MOST_ELEMENTS)
    width = max(elements // length, 1)
    height = max(width // columns.windows, 1)
    images = max(height // rows.windows, 1)
    for image, row, column in itertools.product(
        range(0, batch, images), range(0, rows.windows, height), range(0, columns.windows, width)
    ):
        outputs = slice(image, image + images), slice(row, row + height), slice(column, column + width)
        yield _Block(outputs, rows.part(row, row + height), columns.part(column, column + width))


def _zeros(xp: Any, images: Sequence[int], item: Sequence[int], dtype: Any) -> Any:
    """An `item` at each place of some images. With few channels, each of its elements is stored as a plane."""
    if item[-1] >= _FEW_CHANNELS:
        return xp.zeros((*images, *item), dtype)
    return xp.zeros((*item, *images), dtype).transpose(-3, -2, -1, *range(len(item)))


def _overlap(span: Span) -> tuple[slice, slice]:
    """The positions that the windows reach: counted from the first tap, and in the input."""
    start = max(-span.before, 0)
    stop = max(min(span.reach - span.before, span.size), start)
    return slice(start + span.before, stop + span.before), slice(start, stop)


def _window_view(xp: Any, x: Array, rows: Span, columns: Span) -> Any:
    """[image, row, column, tap row, tap column, channel], as a view of a padded copy."""
    padded = _zeros(xp, (len(x), rows.reach, columns.reach), x.shape[3:], x.dtype)
    (to_rows, from_rows), (to_columns, from_columns) = _overlap(rows), _overlap(columns)
    padded[:, to_rows, to_columns] = x[:, from_rows, from_columns]
    image, row, column, channel = padded.strides
    return xp.lib.stride_tricks.as_strided(
        padded,
        (len(x), rows.windows, columns.windows, rows.window, columns.window, x.shape[3]),
        (image, row * rows.stride, column * columns.stride, row * rows.dilation, column * columns.dilation, channel),
    )


def _patches(xp: Any, x: Array, block: _Block) -> Any:
    """A matrix with a row for each window of the block, in the order of the filter's first three axes."""
    (images, _, _), rows, columns = block
    x = x[images]
    windows, patch = (len(x), rows.windows, columns.windows), (rows.window, columns.window, x.shape[3])
    if rows.reach * columns.reach >= rows.windows * rows.window * columns.windows * columns.window:
        patches = _zeros(xp, windows, patch, x.dtype)  # a padded copy would be the larger of the two
        for (i, to_rows, from_rows), (j, to_columns, from_columns) in itertools.product(rows.taps(), columns.taps()):
            patches[:, to_rows, to_columns, i, j] = x[:, from_rows, from_columns]
    elif x.shape[3] < _FEW_CHANNELS:
        patches = _window_view(xp, x, rows, columns).transpose(3, 4, 5, 0, 1, 2).copy().transpose(3, 4, 5, 0, 1, 2)
    else:
        patches = _window_view(xp, x, rows, columns).copy()
    return patches.reshape(math.prod(windows), -1)


def _matrix(array: Array) -> Array:
    """`ravel` copies what is strided or broadcast, which BLAS could not read."""
    return array.ravel().reshape(math.prod(array.shape[:-1]), array.shape[-1])


def convolve(xp: Any, x: Array, filters: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((len(x), *(span.windows for span in spans), filters.shape[3]), x.dtype)
    weights = _matrix(filters)
    for block in _blocks(len(x), x.shape[3], spans):
        blas.matmul(_patches(xp, x, block), weights, out=_matrix(result[block.outputs]))
    return result


def filter_gradient(xp: Any, x: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    result = xp.zeros((*(span.window for span in spans), x.shape[3], upstream.shape[3]), x.dtype)
    total = _matrix(result)
    for block in _blocks(len(x), x.shape[3], spans):
        total += blas.matmul(_patches(xp, x, block).T, _matrix(upstream[block.outputs]))
    return result


def input_gradient(xp: Any, filters: Array, upstream: Array, spans: Sequence[Span]) -> Any:
    """Each tap's share of every window, added back at the position that the tap read."""
    channels = filters.shape[2]
    result = _zeros(xp, (len(upstream), *(span.size for span in spans)), (channels,), upstream.dtype)
    backwards = xp.ascontiguousarray(filters.swapaxes(2, 3))
    for block in _blocks(len(upstream), channels, spans):
        part, target = upstream[block.outputs], result[block.outputs[0]]
        if channels < _FEW_CHANNELS:
            shares = blas.matmul(_matrix(filters), _matrix(part).T).reshape(*filters.shape[:3], *part.shape[:3])
            shares = shares.transpose(0, 1, 3, 4, 5, 2)
        else:
            shares = blas.matmul(_matrix(part), backwards).reshape(*filters.shape[:2], *part.shape[:3], channels)
        for (i, from_rows, rows), (j, from_columns, columns) in itertools.product(
            block.rows.taps(), block.columns.taps()
        ):
            reached = target[:, rows, columns]
            reached += shares[i, j, :, from_rows, from_columns]
    return result
