"""Samples of a normal distribution between any two bounds."""

from __future__ import annotations

import math
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.elementary import exp, expm1, log
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.random import random_uniform
from rtensor.distributions._standard_normal import log_cdf, lower_quantile


def parameterized_truncated_normal(
    shape: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Each parameter is a scalar, or has a value for each row. The distribution function is inverted in logarithms."""
    with name_scope(name, "parameterized_truncated_normal"):
        uniform = random_uniform(shape, dtype=dtypes.float64, seed=seed)
        share = maximum(shapes.reshape(uniform, [shapes.shape(uniform)[0], -1]), 2.0**-53)
        mean, spread, lowest, highest = (
            shapes.reshape(casts.cast(convert(x, dtype), dtypes.float64), [-1, 1])
            for x in (means, stddevs, minvals, maxvals)
        )
        low, high = (lowest - mean) / spread, (highest - mean) / spread
        is_mirrored = low > -high  # `log_cdf` is precise in the lower tail
        low, high = log_cdf(where_v2(is_mirrored, -high, low)), log_cdf(where_v2(is_mirrored, -low, high))
        target = high + log(share + (1 - share) * exp(low - high))
        is_upper = target > math.log(0.5)
        z = lower_quantile(where_v2(is_upper, log(-expm1(target)), target))
        sample = mean + spread * where_v2(is_upper ^ is_mirrored, -z, z)
        sample = shapes.reshape(minimum(maximum(sample, lowest), highest), shapes.shape(uniform))
        return stop_gradient(casts.cast(sample, dtype))
