"""Which rows each shard holds, and which of them a run takes."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from rtensor._engine.control.assertions import Assert
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import control_dependencies
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import (
    arithmetic,
    casts,
    constants,
    gathering,
    joining,
    logic,
    partitions,
    random,
    reductions,
    shapes,
)
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import identity
from rtensor._engine.variables.variable import Variable
from rtensor.distributed import shards
from rtensor.distributed._places import Places

#: The product of two numbers below this prime fits an int64.
_PRIME = 2**31 - 1
_ROUNDS = 6


class Batch:
    """All the rows, in every run."""

    def __init__(self, places: Places, row_count: int, size: int) -> None:
        self._places = places
        starts = [size * shard // len(places.shards) for shard in range(len(places.shards) + 1)]
        #: The number of rows in a run, and how many of them each shard has.
        self.size: Any = size
        self.sizes: list[Any] = [stop - start for start, stop in itertools.pairwise(starts)]
        # A shard has the same share of the data as of a batch, so that all rows are used equally often.
        self._bounds = list(itertools.pairwise(row_count * start // size for start in starts))
        #: For each shard, the numbers within it of the rows of a run.
        self._chosen: list[Tensor] = []

    def parts(self, tables: Mapping[Tensor, Any]) -> dict[Tensor, list[Tensor]]:
        """Each shard's rows for each placeholder."""
        return {x: [self._part(x, table, shard) for shard in self._places.shards] for x, table in tables.items()}

    def _part(self, like: Tensor, table: Any, shard: int) -> Tensor:
        held: Tensor = self._places.add(shard, lambda: shards.shard(like, table[slice(*self._bounds[shard])]))
        return self._places.add(shard, gathering.gather, held, self._chosen[shard]) if self._chosen else held

    def checked(self, reshaped: Tensor, axis: int, shard: int) -> Tensor:
        """A shard's result of a reshape, which may have put neighbouring rows together."""
        return reshaped

    def joined(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        """The rows of all shards, in the order of the batch."""
        return joining.concat(parts, axis)


class Minibatch(Batch):
    """Each shard goes through its rows in a new random order for each epoch.

    A batch follows from a seed and a count. They are in a variable, so a checkpoint keeps the place in the data.
    """

    def __init__(self, places: Places, row_count: int, size: int) -> None:
        super().__init__(places, row_count, size)

        def first_state() -> Tensor:
            return random.random_uniform([2], 0, _PRIME, dtypes.int64) * [1, 0]

        state = identity(Variable(first_state, trainable=False, name="batches").assign_add([0, 1]))
        for shard, copy in enumerate(places.spread(state)):
            self._chosen.append(places.add(shard, functools.partial(self._numbers, shard), copy))

    def _numbers(self, shard: int, state: Tensor) -> Tensor:
        (start, stop), size = self._bounds[shard], self.sizes[shard]
        positions = (state[1] - 1) * size + constants.range(size, dtype=dtypes.int64)
        key = _scrambled(_scrambled(state[0] + shard) + positions // (stop - start))
        return shuffled(positions % (stop - start), stop - start, key)


def shuffled(numbers: Tensor, count: int, key: Tensor) -> Tensor:
    """Where the permutation of `range(count)` that `key` selects takes these numbers. It is never held in full.

    A round rotates the range, and then applies a Feistel step to the numbers that fit in a square.
    """
    side = math.isqrt(count)
    for _ in range(_ROUNDS):
        key = _scrambled(key)
        numbers = (numbers + key) % count
        high, low = numbers // side, numbers % side
        numbers = logic.where_v2(high < side, (low + _scrambled(key + high)) % side * side + high, numbers)
    return numbers


def _scrambled(x: Tensor) -> Tensor:
    """A hash of integers, below `_PRIME`."""
    for offset in (1_234_567_891, 987_654_323):
        x = (x + offset) % _PRIME
        x = x * x % _PRIME
    return x


class GivenRows(Batch):
    """The rows whose numbers a tensor holds. Each shard takes those that are its own."""

    def __init__(self, places: Places, row_count: int, rows: Any) -> None:
        super().__init__(places, row_count, row_count)
        numbers = _checked(rows, row_count)
        self.size, self._positions = shapes.size(numbers), []
        for shard, copy in enumerate(places.spread(numbers)):
            positions, chosen, self.sizes[shard] = places.add(shard, functools.partial(self._own, shard), copy)
            self._positions.append(positions)
            self._chosen.append(chosen)

    def _own(self, shard: int, numbers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        start, stop = self._bounds[shard]
        positions = casts.cast(logic.where((start <= numbers) & (numbers < stop))[:, 0], dtypes.int32)
        return positions, gathering.gather(numbers, positions) - start, shapes.size(positions)

    def checked(self, reshaped: Tensor, axis: int, shard: int) -> Tensor:
        def check(x: Tensor, size: Tensor) -> Tensor:
            are_apart = logic.equal(shapes.shape(x)[axis] % arithmetic.maximum(size, 1), 0)
            complaint = f"{x.op.name} mixes rows, whose neighbours on a shard are not those in `rows`. Use batch_size."
            with control_dependencies([Assert(are_apart, [complaint])]):
                return identity(x)

        return self._places.add(shard, check, reshaped, self.sizes[shard])  # type: ignore[no-any-return]

    def joined(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        whole = super().joined(parts, axis)
        order = partitions.dynamic_stitch([joining.concat(self._positions, 0)], [constants.range(self.size)])
        span = shapes.shape(whole)[axis] // arithmetic.maximum(self.size, 1)  # a reshape may give a row several entries
        return gathering.gather(whole, shapes.reshape(order[:, None] * span + constants.range(span), [-1]), axis=axis)


def _checked(rows: Any, row_count: int) -> Tensor:
    given = convert(rows, name="rows")
    if not (given.dtype.is_integer and given.shape.is_compatible_with([None])):
        raise ValueError(f"rows must be a vector of integers, not {given!r}.")
    numbers = shapes.reshape(casts.cast(given, dtypes.int64), [-1])
    ends = [reductions.reduce_min(numbers), reductions.reduce_max(numbers)]
    check = Assert((ends[0] >= 0) & (ends[1] < row_count), [f"rows must be 0 to {row_count - 1}, but span", *ends])
    with control_dependencies([check]):
        return identity(numbers)
