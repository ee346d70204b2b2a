"""Order statistics of samples."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor import math
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather
from rtensor.distributions._base import required


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """The sample that is `q` percent of the way from the least to the greatest: "lower", "higher" or "nearest"."""
    roundings = {"lower": math.ceil, "higher": math.floor, "nearest": math.round}  # of a place from the greatest
    if (interpolation := interpolation or "nearest") not in roundings:
        raise ValueError(f"interpolation must be one of {list(roundings)}, not {interpolation!r}.")
    with name_scope(name, "percentile", [x, q]):
        x, q = convert(x), cast(q, dtypes.float64)
        q.shape.assert_has_rank(0)
        if validate_args:
            q = required((q >= 0) & (q <= 100), q, "q must be between 0 and 100.")
        samples = shapes.reshape(x, [-1]) if axis is None else _last(x, np.ravel(axis).tolist())
        count = shapes.shape(samples)[-1]
        place = cast(roundings[interpolation](cast(count - 1, dtypes.float64) * (1 - q / 100)), dtypes.int32)
        result = gather(math.top_k(samples, count).values, math.maximum(math.minimum(place, count - 1), 0), axis=-1)
        return shapes.reshape(result, shapes.shape(math.reduce_max(x, axis, keepdims=True))) if keep_dims else result


def _last(x: Tensor, axes: list[int]) -> Tensor:
    """With these axes joined into one, at the end."""
    if (rank := x.shape.ndims) is None:
        raise ValueError(f"A percentile along an axis needs a known rank, but got {x!r}.")
    kept = [axis for axis in range(rank) if axis not in axes and axis - rank not in axes]
    moved = shapes.transpose(x, kept + [axis + rank * (axis < 0) for axis in axes])
    return shapes.reshape(moved, joining.concat([shapes.shape(moved)[: len(kept)], [-1]], 0))
