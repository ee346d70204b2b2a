"""Distributions of one real number."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor.core.tensor import Tensor
from rtensor.distributions._base import Distribution
from rtensor.ops.arithmetic import maximum, minimum
from rtensor.ops.constants import ones_like
from rtensor.ops.elementary import expm1, log, log1p, sign, sqrt, square
from rtensor.ops.formulas import xlogy
from rtensor.ops.logic import is_nan, where_v2
from rtensor.ops.random import random_gamma, random_normal, random_uniform
from rtensor.ops.shapes import broadcast_to
from rtensor.ops.special import betainc, digamma, erfc, igamma, lgamma

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def next_seed(seed: int | None) -> int | None:
    """For the second random op of a sample, which must not repeat the first."""
    return None if seed is None else seed + 1


class _Scalar(Distribution):
    def _spread(self, x: Tensor) -> Tensor:
        return broadcast_to(x, self._shape())


class Normal(_Scalar):
    """The normal distribution with mean `loc` and standard deviation `scale`."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Normal"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * square((x - self.loc) / self.scale) - (log(self.scale) + LOG_ROOT_TWO_PI)

    def _cdf(self, x: Tensor) -> Tensor:
        return 0.5 * erfc((self.loc - x) / (self.scale * math.sqrt(2)))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return random_normal(self._shape(count), dtype=self.dtype, seed=seed) * self.scale + self.loc

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    def _variance(self) -> Tensor:
        return self._spread(square(self.scale))

    def _entropy(self) -> Tensor:
        return self._spread(log(self.scale) + (0.5 + LOG_ROOT_TWO_PI))

    def _kl_divergence(self, other: Normal) -> Tensor:
        ratio = self.scale / other.scale
        return 0.5 * (square((self.loc - other.loc) / other.scale) + square(ratio) - 1) - log(ratio)


class Laplace(_Scalar):
    """The double exponential distribution."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Laplace"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return -abs(x - self.loc) / self.scale - log(2 * self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        return 0.5 - 0.5 * sign(x - self.loc) * expm1(-abs(x - self.loc) / self.scale)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        # With -1 itself, a draw would be infinite.
        lowest = float(np.finfo(self.dtype._numpy).epsneg) - 1
        uniform = random_uniform(self._shape(count), lowest, 1, self.dtype, seed)
        return self.loc - self.scale * sign(uniform) * log1p(-abs(uniform))

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    def _variance(self) -> Tensor:
        return self._spread(2 * square(self.scale))

    def _entropy(self) -> Tensor:
        return self._spread(1 + log(2 * self.scale))


class StudentT(_Scalar):
    """Student's t with `df` degrees of freedom, shifted and scaled."""

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentT",
    ) -> None:
        self.df, self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, df, loc, scale, positive=[0])

    def _log_prob(self, x: Tensor) -> Tensor:
        power = (self.df + 1) / 2
        constant = lgamma(power) - lgamma(self.df / 2) - log(abs(self.scale) * sqrt(self.df * math.pi))
        return constant - power * log1p(square((x - self.loc) / self.scale) / self.df)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        normal = random_normal(self._shape(count), dtype=self.dtype, seed=seed)
        half = self._spread(self.df / 2)
        return normal / sqrt(random_gamma([count], half, half, self.dtype, next_seed(seed))) * self.scale + self.loc

    def _mean(self) -> Tensor:
        return self._spread(where_v2(self.df > 1, self.loc, math.nan))

    def _variance(self) -> Tensor:
        finite = square(self.scale) * self.df / where_v2(self.df > 2, self.df - 2, 1.0)
        return self._spread(where_v2(self.df > 1, where_v2(self.df > 2, finite, math.inf), math.nan))


class Uniform(_Scalar):
    """From `low`, which is included, up to `high`, which is not."""

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        self.low, self.high = self._adopt(validate_args, allow_nan_stats, name, low, high)
        (self._width,) = self._adopt(validate_args, allow_nan_stats, name, self.high - self.low, positive=[0])

    def _log_prob(self, x: Tensor) -> Tensor:
        inside = where_v2((x < self.low) | (x >= self.high), -math.inf, -log(self._width))
        return where_v2(is_nan(x), x, inside)

    def _cdf(self, x: Tensor) -> Tensor:
        return minimum(maximum((x - self.low) / self._width, 0), 1)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return self.low + self._width * random_uniform(self._shape(count), dtype=self.dtype, seed=seed)

    def _mean(self) -> Tensor:
        return (self.low + self.high) / 2

    def _variance(self) -> Tensor:
        return square(self._width) / 12

    def _entropy(self) -> Tensor:
        return log(self._width)


class Gamma(_Scalar):
    """The gamma distribution, whose shape is `concentration`."""

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        self.concentration, self.rate = self._adopt(
            validate_args, allow_nan_stats, name, concentration, rate, positive=[0, 1]
        )

    def _log_prob(self, x: Tensor) -> Tensor:
        constant = self.concentration * log(self.rate) - lgamma(self.concentration)
        return xlogy(self.concentration - 1, x) - self.rate * x + constant

    def _cdf(self, x: Tensor) -> Tensor:
        return igamma(self.concentration, self.rate * x)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return random_gamma([count], self.concentration, self.rate, self.dtype, seed)

    def _mean(self) -> Tensor:
        return self.concentration / self.rate

    def _variance(self) -> Tensor:
        return self.concentration / square(self.rate)

    def _entropy(self) -> Tensor:
        shape = self.concentration
        return shape - log(self.rate) + lgamma(shape) + (1 - shape) * digamma(shape)


class Exponential(Gamma):
    """The gamma distribution of shape 1."""

    def __init__(
        self, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Exponential"
    ) -> None:
        super().__init__(1.0, rate, validate_args, allow_nan_stats, name)


class Beta(_Scalar):
    """On the unit interval. `concentration1` pulls towards 1, and `concentration0` towards 0."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        self.concentration1, self.concentration0 = self._adopt(
            validate_args, allow_nan_stats, name, concentration1, concentration0, positive=[0, 1]
        )
        self.total_concentration = self.concentration1 + self.concentration0

    def _log_prob(self, x: Tensor) -> Tensor:
        constant = lgamma(self.total_concentration) - lgamma(self.concentration1) - lgamma(self.concentration0)
        return xlogy(self.concentration1 - 1, x) + xlogy(self.concentration0 - 1, 1 - x) + constant

    def _cdf(self, x: Tensor) -> Tensor:
        ones = ones_like(x * self.total_concentration)
        return betainc(self.concentration1 * ones, self.concentration0 * ones, x * ones)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        first = random_gamma([count], self._spread(self.concentration1), dtype=self.dtype, seed=seed)
        second = random_gamma([count], self._spread(self.concentration0), dtype=self.dtype, seed=next_seed(seed))
        return first / (first + second)

    def _mean(self) -> Tensor:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration)
