"""Shuffling a dataset in the order that TensorFlow gives for a seed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rtensor.core.context import executing_eagerly
from rtensor.core.dtypes import int64
from rtensor.core.errors import OpError
from rtensor.core.scopes import name_scope
from rtensor.core.tensor import Tensor
from rtensor.data._streams import DATASET, Items, Source, Visit, counts, positive, register_dataset
from rtensor.ops import logic, seeds
from rtensor.ops._build import convert
from rtensor.ops._philox import Stream


def random_words(seed: int, seed2: int) -> Iterator[int]:
    """The 32-bit numbers of a Philox stream, one at a time."""
    stream, block, size = Stream(seeds.initial_state(seed, seed2)), 0, 16
    while True:
        yield from stream.words(block, 4 * size).tolist()
        block, size = block + size, min(4 * size, 4096)


def _shuffled(items: Items, size: int, words: Iterator[int]) -> Items:
    """Each draw takes an item from the buffer, and moves the oldest one into the gap."""
    ring: list[Any] = []
    oldest = 0
    for item in items:
        if isinstance(item, OpError):
            yield item
            continue
        if len(ring) < size:
            ring.append(item)
            if len(ring) < size:
                continue
        else:
            ring[oldest - 1] = item
        chosen = (oldest + next(words)) % size
        yield ring[chosen]
        ring[chosen] = ring[oldest]
        oldest = (oldest + 1) % size
    rest = ring if len(ring) < size else (ring[oldest:] + ring[:oldest])[:-1]
    for oldest, word in zip(range(len(rest)), words, strict=False):
        chosen = oldest + word % (len(rest) - oldest)
        yield rest[chosen]
        rest[chosen] = rest[oldest]


def _shuffle(source: Source, size: int, seed: int, seed2: int, reshuffle_each_iteration: bool) -> Source:
    size = positive(size, "buffer_size")
    key = seeds.initial_state(seed, seed2)[:2].view(np.int64).tolist()

    def open_repeatedly(visit: Visit) -> Callable[[], Items]:
        words = random_words(*key)
        return lambda: _shuffled(source.open(visit), size, words)

    def open(visit: Visit) -> Items:
        epoch_seeds = visit.recall(open, lambda: random_words(*key))
        return _shuffled(source.open(visit), size, random_words(next(epoch_seeds), next(epoch_seeds)))

    if reshuffle_each_iteration:
        return replace(source.reordered(open), open_repeatedly=open_repeatedly)
    return source.reordered(lambda visit: open_repeatedly(visit)())


register_dataset(
    "ShuffleDataset", [DATASET, *counts("buffer_size", "seed", "seed2")], _shuffle, reshuffle_each_iteration=True
)


def seed_tensors(seed: Any) -> list[Tensor]:
    """Made of as many ops as TensorFlow's, since later seeds depend on the count."""
    is_tensor = isinstance(seed, Tensor) and not executing_eagerly()
    first, second = seeds.get_seed(0 if is_tensor else seed)
    if second is None:
        return [convert(0, int64, name) for name in ("seed", "seed2")]
    key = convert(first, int64, "seed")
    with name_scope("seed2") as scope:
        stream = seed % (2**31 - 1) if is_tensor else convert(second, int64)
        is_unseeded = logic.logical_and(logic.equal(key, 0), logic.equal(stream, 0))
        return [key, logic.where(is_unseeded, convert(2**31 - 1, int64), stream, name=scope)]
