"""Shuffling a dataset: in the order that TensorFlow gives for a seed, and without one in a fresh order."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dtypes import int64
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import logic, seeds
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.philox import Stream
from rtensor.data._batching import with_maps_done
from rtensor.data.streams import DATASET, Items, Source, Visit, counts, positive, register_dataset


def _words(state: Array) -> Iterator[int]:
    stream, block, size = Stream(state), 0, 16
    while True:
        yield from stream.words(block, 4 * size).tolist()
        block, size = block + size, min(4 * size, 4096)


class _FreshSeed:
    """What stands in for a missing seed. It is drawn when it is first used, and again in each forked child."""

    def __init__(self) -> None:
        self._state, self._fork_count = seeds.UNSEEDED, -1

    def words(self, epoch: int = 0) -> Iterator[int]:
        while True:
            if self._fork_count != (fork_count := seeds.fork_count):
                self._state, self._fork_count = seeds.started(seeds.UNSEEDED), fork_count
            for word in _words(self._state ^ np.array([0, epoch, 0], np.uint64)):
                yield word
                if fork_count != seeds.fork_count:
                    break


def random_words(seed: int, seed2: int) -> Iterator[int]:
    """The 32-bit numbers of a Philox stream, one at a time. Two zeros are no seed."""
    state = seeds.initial_state(seed, seed2)
    return _FreshSeed().words() if state is seeds.UNSEEDED else _words(state)


def enqueues_fresh_order(op: Operation) -> bool:
    """Whether `op` fills a queue with the rows of one unseeded `random_shuffle`."""
    if op.type != "QueueEnqueueManyV2" or len(op.inputs) != 2:
        return False
    rows = op.inputs[1]
    while rows.op.type == "Identity":
        rows = rows.op.inputs[0]
    return rows.op.type == "RandomShuffle" and seeds.is_unseeded(rows.op)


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
    source, size, state = with_maps_done(source), positive(size, "buffer_size"), seeds.initial_state(seed, seed2)
    if not reshuffle_each_iteration:
        start = functools.cache(lambda: seeds.started(state))
        return source.reordered(lambda visit: _shuffled(source.open(visit), size, _words(start())))
    own_seed = _FreshSeed()

    def epoch_words(visit: Visit) -> Iterator[int]:
        if state is seeds.UNSEEDED:  # all branches get one order, so that `zip` of two maps of this keeps its pairs
            fresh = visit.recall_in_any_branch(open, _FreshSeed) if visit.reopens else own_seed
            return fresh.words(next(visit.recall(open, itertools.count)))
        epoch_seeds = visit.recall(open, lambda: _words(state))
        return random_words(next(epoch_seeds), next(epoch_seeds))

    def open(visit: Visit) -> Items:
        return _shuffled(source.open(visit), size, epoch_words(visit))

    def open_repeatedly(visit: Visit) -> Callable[[], Items]:
        words = epoch_words(visit) if state is seeds.UNSEEDED else _words(state)
        return lambda: _shuffled(source.open(visit), size, words)

    return replace(source.reordered(open), open_repeatedly=open_repeatedly)


register_dataset(
    "ShuffleDataset",
    [DATASET, *counts("buffer_size", "seed", "seed2")],
    _shuffle,
    reshuffle_each_iteration=attr.bool(True),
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
