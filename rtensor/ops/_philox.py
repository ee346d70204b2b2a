"""Philox 4x32-10 (Salmon et al., 2011): a counter-based generator, so any stretch of a stream is computed at once.

A block is the four 32-bit words that belong to one 128-bit counter. The counter's upper half names a stream, and its
lower half is the position in that stream.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor.core.static import Array

_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.arange(10, dtype=np.uint32)[:, None] * np.array([0x9E3779B9, 0xBB67AE85], np.uint32)
_WORD = 0xFFFFFFFF


def blocks(xp: Any, key: int, stream: int, positions: Array) -> Array:
    """A row of four uint32 for each of the uint64 `positions`."""
    # Words 0 and 2 are multiplied in each round, and words 1 and 3 are the lower halves of the last round's products.
    factors, earlier, products = xp.empty((3, 2, len(positions)), np.uint64)
    factors[0], factors[1] = positions & _WORD, stream & _WORD
    earlier[1], earlier[0] = positions >> 32, stream >> 32
    round_keys = _KEY_STEPS + np.array([key & _WORD, key >> 32], np.uint32)
    for round_key in round_keys.astype(np.uint64)[:, :, None]:
        xp.multiply(factors, _MULTIPLIERS, out=products)
        xp.right_shift(products[::-1], 32, out=factors)
        factors ^= earlier[::-1]
        factors ^= round_key
        factors &= _WORD
        earlier, products = products, earlier
    factors |= earlier[::-1] << 32
    words: Array = xp.stack(factors, axis=1).view(np.uint32)
    return words


class Stream:
    """One run's view of an op's state, which is three uint64: the key, the stream's number and a position."""

    def __init__(self, xp: Any, state: Array) -> None:
        self.xp = xp
        self._key, self._number, self._start = state.tolist()

    def at(self, offsets: Array) -> Array:
        """The blocks that lie these uint64 distances ahead."""
        return blocks(self.xp, self._key, self._number, offsets + self._start)

    def words(self, first_block: int, count: int) -> Array:
        """`count` consecutive words."""
        return self.at(self.xp.arange(first_block, first_block + (count + 3) // 4, dtype=np.uint64)).ravel()[:count]

    def state_after(self, block_count: int) -> Array:
        return np.array([self._key, self._number, self._start + block_count], np.uint64)
