"""From Philox's words to numbers, by TensorFlow's mappings: which word goes where decides what a seed prints."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._engine.ops.philox import Stream

#: The blocks that a run sets aside for each number it draws, however few it uses.
RESERVED = 256

_PIECE = 2**15  # numbers made at a time, so that the generator's working arrays stay in cache


def pieces(count: int) -> Iterator[slice]:
    return (slice(start, min(start + _PIECE, count)) for start in range(0, count, _PIECE))


def fill(stream: Stream, out: Array, mapping: Callable[[Array], Array]) -> None:
    """Fill a vector from consecutive words: one for each number, or two for a number of 64 bits."""
    width = _words_each(out.dtype)
    for piece in pieces(out.size):
        count = piece.stop - piece.start
        words = stream.words(piece.start * width // 4, (count + count % 2) * width)  # normal numbers come in pairs
        out[piece] = mapping(words)[:count]


def _words_each(dtype: np.dtype[Any]) -> int:
    return 2 if dtype.itemsize == 8 else 1


def uniform(words: Array, dtype: Any) -> Array:
    """Numbers in [0, 1): the low bits of each word, or pair of words, are the binary digits."""
    if dtype == np.float64:
        digits: Array = (words[..., 0::2] & 0xFFFFF).astype(np.int64) << 32 | words[..., 1::2]
        return digits * 2.0**-52
    digit_count = np.finfo(dtype).nmant
    fractions: Array = (words & (1 << digit_count) - 1).view(np.int32).astype(np.float32)
    fractions *= 2.0**-digit_count
    return fractions.astype(dtype, copy=False)


def integers(words: Array, low: Array, high: Array) -> Array:
    """Integers in [low, high). They are remainders, so slightly uneven unless the span is a power of two."""
    bits = words.view(f"u{low.itemsize}")
    span = int(high) - int(low)
    numbers: Array = (bits - bits // span * span).view(low.dtype) + low  # NumPy vectorises `//`, but not `%`
    return numbers


def normal(words: Array, dtype: Any) -> Array:
    """Standard normal numbers, in pairs by the Box-Muller transform. They are float32 unless `dtype` is float64."""
    numbers = uniform(words, np.promote_types(dtype, np.float32))
    radius = np.sqrt(-2 * np.log(np.maximum(numbers[..., 0::2], 1e-7)))
    angle = (numbers[..., 1::2] * np.float64(2 * np.pi)).astype(numbers.dtype, copy=False)
    np.multiply(np.sin(angle), radius, out=numbers[..., 0::2])
    np.multiply(np.cos(angle), radius, out=numbers[..., 1::2])
    return numbers


def fill_uniform(stream: Stream, out: Array) -> None:
    fill(stream, out, lambda words: uniform(words, out.dtype))


def fill_normal(stream: Stream, out: Array) -> None:
    fill(stream, out, lambda words: normal(words, out.dtype))


def fill_truncated_normal(stream: Stream, out: Array) -> None:
    """Fill a vector with normal numbers within (-2, 2).

    The numbers go in groups, of as many as a block gives. Each group has a stretch of the stream to itself, and takes
    the first numbers there that are within the bounds.
    """
    size = 4 // _words_each(out.dtype)
    for piece in pieces(out.size):
        starts = np.arange(piece.start, piece.stop, size, dtype=np.uint64) * (RESERVED // 4)
        out[piece] = _first_within_bounds(stream, starts, out.dtype).ravel()[: piece.stop - piece.start]


def _first_within_bounds(stream: Stream, starts: Array, dtype: Any) -> Array:
    groups = normal(stream.at(starts), dtype)
    size = groups.shape[1]
    while (lacking := np.flatnonzero((abs(groups) >= 2).view(f"u{size}"))).size:  # a quick `any` over each row
        starts[lacking] += 1
        candidates = np.hstack([groups[lacking], normal(stream.at(starts[lacking]), dtype)])
        accepted_first = np.argsort(abs(candidates) >= 2, axis=1, stable=True)
        groups[lacking] = np.take_along_axis(candidates, accepted_first[:, :size], axis=1)
    return groups


def permutation(stream: Stream, count: int) -> Array:
    """The numbers below `count`, after a Fisher-Yates shuffle from the front."""
    steps = np.empty(count - 1, np.uint32)
    fill(stream, steps, lambda words: words)
    places = np.arange(count - 1)
    order = list(range(count))
    for place, other in enumerate((places + steps % (count - places)).tolist()):
        order[place], order[other] = order[other], order[place]
    result: Array = np.array(order)
    return result


def categories(stream: Stream, logits: Array, count: int) -> Array:
    """`count` class numbers for each row of logits, by inverting the cumulative weights."""
    logits = np.where(np.isfinite(logits), logits, -np.inf).astype(np.float64)
    totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
    targets = np.empty((len(logits), count))
    fill_uniform(stream, targets.ravel())
    targets *= totals[:, -1:]
    # One binary search for all rows, which settles a bit of every answer at each step.
    last, rows = totals.shape[1] - 1, np.arange(len(totals))[:, None]
    found: Array = np.zeros(targets.shape, np.int64)
    for bit in reversed(range(last.bit_length())):
        found += (totals[rows, np.minimum(found + (1 << bit) - 1, last)] <= targets) << bit
    return found
