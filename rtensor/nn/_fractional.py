"""Fractional pooling (Graham, 2014): windows of two sizes in a random order, so that an axis shrinks by any ratio."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rtensor._engine.core.dtypes import float32, float64, int64
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, ordering, random, segments, shapes, stateless
from rtensor._engine.ops.arithmetic import minimum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import ceil
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.reductions import cumsum
from rtensor.ragged.splits import checked
from rtensor.ragged.tensor import ranges


class FractionalPool(NamedTuple):
    output: Tensor
    row_pooling_sequence: Tensor
    col_pooling_sequence: Tensor


def _bounds(length: Tensor, ratio: float, is_pseudo_random: bool, uniform: Callable[[Any], Tensor]) -> Tensor:
    """Where each window starts, and the end of the last."""
    count = cast(cast(length, float32) / ratio, int64)
    count = checked(count, count > 0, "The pooling_ratio is larger than the size of its axis.")
    if not is_pseudo_random:
        is_wider = cast(ordering.argsort(uniform([count])), int64) < length % count
        return joining.pad(cumsum(length // count + cast(is_wider, int64)), [[1, 0]])
    step, narrow, n = length / count, cast(length // count, float64), cast(count, float64)
    shift = uniform([]) * minimum((narrow + 2) / step - 1, (cast(length, float64) + 1 - narrow) / step - n + 1)
    inner = cast(ceil(step * (cast(constants.range(1, count), float64) + shift)), int64) - 1
    return joining.concat([[0], inner, [length]], 0)


def _pool(
    reduce: Callable[..., Tensor], value: Any, ratios: Sequence[float], is_pseudo_random: bool, overlapping: bool,
    deterministic: bool, seed: int, seed2: int,
) -> FractionalPool:  # fmt: skip
    if len(ratios) != 4 or ratios[0] != 1 or ratios[3] != 1 or min(ratios) < 1:
        raise ValueError(f"pooling_ratio must be [1, rows, columns, 1], with no ratio below 1, but is {ratios}.")
    if not deterministic and (seed or seed2):
        raise ValueError("seed and seed2 must be 0 unless deterministic is true.")
    x, sequences = convert(value), []
    shape = x.shape.with_rank(4)
    for axis in (1, 2):

        def uniform(size: Any, key: Sequence[int] = (seed, 2 * seed2 + axis)) -> Tensor:
            if deterministic:
                return stateless.stateless_uniform(size, convert(key, int64), dtype=float64)
            return random.random_uniform(size, dtype=float64)

        length, swap = shapes.shape(x, out_type=int64)[axis], [1, 0, 2, 3] if axis == 1 else [2, 1, 0, 3]
        sequences.append(bounds := _bounds(length, ratios[axis], is_pseudo_random, uniform))
        windows = ranges(bounds[:-1], minimum(bounds[1:] + int(overlapping), length))
        x = shapes.transpose(reduce(gather(shapes.transpose(x, swap), windows.values), windows.value_rowids()), swap)
    x.set_shape([n and int(float32._numpy.type(n) / ratio) for n, ratio in zip(shape.as_list(), ratios, strict=True)])
    return FractionalPool(x, *sequences)


def fractional_max_pool(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """The largest value of each window, and the bounds of the windows. `deterministic` keeps those in every run."""
    with name_scope(name, "FractionalMaxPool", [value]):
        return _pool(segments.segment_max, value, pooling_ratio, pseudo_random, overlapping, deterministic, seed, seed2)


def fractional_avg_pool(
    value: Any,
    pooling_ratio: Sequence[float],
    pseudo_random: bool = False,
    overlapping: bool = False,
    deterministic: bool = False,
    seed: int = 0,
    seed2: int = 0,
    name: str | None = None,
) -> FractionalPool:
    """`fractional_max_pool`, with the mean of each window."""
    with name_scope(name, "FractionalAvgPool", [value]):
        value = convert(value)
        options = pseudo_random, overlapping, deterministic, seed, seed2
        pooled = _pool(segments.segment_mean, cast(value, float64), pooling_ratio, *options)
        return pooled._replace(output=cast(pooled.output, value.dtype))
