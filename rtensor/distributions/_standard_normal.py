"""The standard normal distribution function, far into its tails, and its inverse."""

from __future__ import annotations

import math

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.elementary import exp, log, log1p, sqrt, square
from rtensor._engine.ops.logic import where_v2
from rtensor._engine.ops.special import erfc

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def log_density(z: Tensor) -> Tensor:
    return -0.5 * square(z) - LOG_ROOT_TWO_PI


def cdf(z: Tensor) -> Tensor:
    return 0.5 * erfc(z * -math.sqrt(0.5))


def log_cdf(z: Tensor) -> Tensor:
    """Where `cdf` would underflow, its asymptotic series. Each branch sees only values that keep its slope finite."""
    edge = -20.0 if z.dtype is dtypes.float64 else -10.0
    far = minimum(z, edge)
    step = -1 / square(far)
    terms = 13 * step
    for odd in (11, 9, 7, 5, 3, 1):
        terms = odd * step * (1 + terms)
    series = log_density(far) - log(-far) + log1p(terms)
    return where_v2(z > 0, log1p(-cdf(-maximum(z, 0))), where_v2(z < edge, series, log(cdf(maximum(z, edge)))))


def lower_quantile(target: Tensor) -> Tensor:
    """The inverse of `log_cdf` up to the median: Newton's method, from formula 26.2.23 of Abramowitz and Stegun."""
    t = sqrt(-2 * target)
    z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t
    for _ in range(4):  # the derivatives converge with the value, a step behind it
        reached = log_cdf(z)
        z += (target - reached) * exp(reached - log_density(z))
    return z


def quantile(p: Tensor) -> Tensor:
    is_inside = (p > 0) & (p < 1)
    z = lower_quantile(log(where_v2(is_inside, minimum(p, 1 - p), 0.5)))
    return where_v2(is_inside, where_v2(p > 0.5, -z, z), stop_gradient((p - 0.5) * math.inf))
