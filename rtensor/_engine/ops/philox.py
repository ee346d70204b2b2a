"""Philox 4x32-10 (Salmon et al., 2011): a counter-based generator, so any stretch of a stream is computed at once.

A block is the four 32-bit words that belong to one 128-bit counter. The counter's upper half names a stream, and its
lower half is the position in that stream.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rtensor._engine.core.static import Array

MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = np.arange(10, dtype=np.uint32)[:, None] * np.array([0x9E3779B9, 0xBB67AE85], np.uint32)
_PLAIN_KEY_STEPS = KEY_STEPS.tolist()
_WORD = 0xFFFFFFFF
_FEW = 200  # below this many blocks, NumPy's calls cost more than Python's integers do


def blocks(key: int, stream: int, positions: Array) -> Array:
    """A row of four uint32 for each of the uint64 `positions`."""
    round_keys = KEY_STEPS + np.array([key & _WORD, key >> 32], np.uint32)
    rounds = _rounds_on_integers if len(positions) < _FEW else _rounds_on_arrays
    result = np.empty((len(positions), 4), np.uint32)
    result[:, 0], result[:, 1], result[:, 2], result[:, 3] = rounds(round_keys, stream, positions)
    return result


def _one_block(key: int, stream: int, position: int) -> tuple[int, ...]:
    """For a scalar, such as each of those that augment an image."""
    (key1, key0), (d, c), (b, a) = (divmod(x, 2**32) for x in (key, stream, position))
    for step0, step1 in _PLAIN_KEY_STEPS:
        p, q = a * MULTIPLIERS[0], c * MULTIPLIERS[1]
        a, b, c, d = (q >> 32 ^ b ^ key0 + step0) & _WORD, q, (p >> 32 ^ d ^ key1 + step1) & _WORD, p
    return a, b & _WORD, c, d & _WORD


# Both versions hold each of the words a, b, c, d in the lower half of a lane of 64 bits, which has room for a product.


def _rounds_on_integers(round_keys: Array, stream: int, positions: Array) -> Iterable[Array]:
    """The lanes are the digits, in base 2**64, of one long integer."""
    size = positions.nbytes
    ones = ((1 << 8 * size) - 1) // (2**64 - 1)
    mask, packed = ones * _WORD, int.from_bytes(positions.tobytes(), "little")
    a, b, c, d = packed & mask, packed >> 32, ones * (stream & _WORD), ones * (stream >> 32)
    for key0, key1 in round_keys.tolist():
        p, q = a * MULTIPLIERS[0], c * MULTIPLIERS[1]
        a, b, c, d = (q >> 32 ^ b ^ ones * key0) & mask, q, (p >> 32 ^ d ^ ones * key1) & mask, p
    return [np.frombuffer(word.to_bytes(size, "little"), np.uint64) for word in (a, b, c, d)]


class _Lanes:
    """Three views of one buffer. `upper` starts half a lane late, so it reads as a shift by 32 that costs nothing."""

    def __init__(self, halves: Array, count: int) -> None:
        self.lower, self.upper = halves[: 2 * count], halves[1 : 2 * count + 1]
        self.whole = self.lower.view(np.uint64)


def _rounds_on_arrays(round_keys: Array, stream: int, positions: Array) -> Iterable[Array]:
    count = len(positions)
    space = np.empty((6, (count // 8 + 2) * 16), np.uint32)
    start = -space.ctypes.data % 64 // 4  # vector loads then never straddle a cache line
    a, b, c, d, p, q = (_Lanes(row, count) for row in space[:, start:])
    a.whole[:], b.whole[:], c.whole[:], d.whole[:] = positions & _WORD, positions >> 32, stream & _WORD, stream >> 32
    for key0, key1 in round_keys.astype(np.uint64):
        np.multiply(a.whole, MULTIPLIERS[0], p.whole)
        np.multiply(c.whole, MULTIPLIERS[1], q.whole)
        for word, product, other, key in (a, q, b, key0), (c, p, d, key1):
            np.bitwise_xor(product.upper, other.lower, word.lower)
            word.whole ^= key
            word.whole &= _WORD
        b, d, p, q = q, p, b, d
    return [word.whole for word in (a, b, c, d)]


class Stream:
    """One run's view of an op's state, which is three uint64: the key, the stream's number and a position."""

    def __init__(self, state: Array) -> None:
        self._key, self._number, self._start = state.tolist()

    def at(self, offsets: Array) -> Array:
        """The blocks that lie these uint64 distances ahead."""
        return blocks(self._key, self._number, offsets + self._start)

    def words(self, first_block: int, count: int) -> Array:
        """`count` consecutive words."""
        if count <= 4:
            return np.array(_one_block(self._key, self._number, self._start + first_block)[:count], np.uint32)
        return self.at(np.arange(first_block, first_block + (count + 3) // 4, dtype=np.uint64)).ravel()[:count]

    def state_after(self, block_count: int) -> Array:
        return np.array([self._key, self._number, self._start + block_count], np.uint64)
