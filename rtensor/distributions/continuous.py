"""Distributions of one real number."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.activations import softplus
from rtensor._engine.ops.arithmetic import maximum, minimum, subtract
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.constants import ones_like
from rtensor._engine.ops.distributions import random_gamma
from rtensor._engine.ops.elementary import atan, exp, expm1, log, log1p, sign, sqrt, square, tan
from rtensor._engine.ops.logic import is_nan, where_v2
from rtensor._engine.ops.random import random_normal, random_uniform
from rtensor._engine.ops.seeds import salted
from rtensor._engine.ops.shapes import broadcast_to
from rtensor._engine.ops.special import betainc, digamma, lgamma
from rtensor.distributions import _standard_normal
from rtensor.distributions._base import Distribution
from rtensor.distributions._standard_normal import LOG_ROOT_TWO_PI

#: The square of the distance from its centre within which three terms give the cdf of Student's t to every digit.
_CENTRAL = 1e-4


def incomplete_beta(a: Any, b: Any, x: Tensor) -> Tensor:
    """`betainc` of operands that broadcast."""
    ones = ones_like(a * b * x)
    return betainc(a * ones, b * ones, x * ones)


class Scalar(Distribution):
    def _spread(self, x: Tensor) -> Tensor:
        return broadcast_to(x, self._shape())

    def _above_zero(self, count: Tensor, seed: int | None) -> Tensor:
        """Uniform draws whose logarithms are finite."""
        lowest = float(np.finfo(self.dtype._numpy).smallest_normal)
        return random_uniform(self._shape(count), lowest, 1, self.dtype, seed)


class _Symmetric(Scalar):
    """A standard form that is symmetric about 0, shifted by `loc` and stretched by `scale`."""

    loc: Tensor
    scale: Tensor

    def _standardized(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    _mode = _mean


class Normal(_Symmetric):
    """The normal distribution with mean `loc` and standard deviation `scale`."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Normal"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * square(self._standardized(x)) - (log(self.scale) + LOG_ROOT_TWO_PI)

    def _cdf(self, x: Tensor) -> Tensor:
        return _standard_normal.cdf(self._standardized(x))

    def _log_cdf(self, x: Tensor) -> Tensor:
        return _standard_normal.log_cdf(self._standardized(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return _standard_normal.log_cdf(-self._standardized(x))

    def _quantile(self, p: Tensor) -> Tensor:
        return _standard_normal.quantile(p) * self.scale + self.loc

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return random_normal(self._shape(count), dtype=self.dtype, seed=seed) * self.scale + self.loc

    def _stddev(self) -> Tensor:
        return self._spread(self.scale)

    def _entropy(self) -> Tensor:
        return self._spread(log(self.scale) + (0.5 + LOG_ROOT_TWO_PI))

    def _kl_divergence(self, other: Normal) -> Tensor:
        ratio = self.scale / other.scale
        return 0.5 * (square((self.loc - other.loc) / other.scale) + square(ratio) - 1) - log(ratio)


def _laplace_log_cdf(z: Tensor) -> Tensor:
    return where_v2(z < 0, z - math.log(2), log1p(-0.5 * exp(-abs(z))))


class Laplace(_Symmetric):
    """The double exponential distribution."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Laplace"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return -abs(x - self.loc) / self.scale - log(2 * self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        return 0.5 - 0.5 * sign(x - self.loc) * expm1(-abs(self._standardized(x)))

    def _log_cdf(self, x: Tensor) -> Tensor:
        return _laplace_log_cdf(self._standardized(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return _laplace_log_cdf(-self._standardized(x))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        # With -1 itself, a draw would be infinite.
        lowest = float(np.finfo(self.dtype._numpy).epsneg) - 1
        uniform = random_uniform(self._shape(count), lowest, 1, self.dtype, seed)
        return self.loc - self.scale * sign(uniform) * log1p(-abs(uniform))

    def _variance(self) -> Tensor:
        return self._spread(2 * square(self.scale))

    def _entropy(self) -> Tensor:
        return self._spread(1 + log(2 * self.scale))


class Logistic(_Symmetric):
    """The distribution whose `cdf` is a sigmoid."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Logistic"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._log_cdf(x) + self._log_survival_function(x) - log(self.scale)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return -softplus(-self._standardized(x))

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -softplus(self._standardized(x))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        uniform = self._above_zero(count, seed)
        return (log(uniform) - log1p(-uniform)) * self.scale + self.loc

    def _stddev(self) -> Tensor:
        return self._spread(self.scale * (math.pi / math.sqrt(3)))

    def _entropy(self) -> Tensor:
        return self._spread(2 + log(self.scale))


class Cauchy(_Symmetric):
    """Student's t with one degree of freedom, which has no moments."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Cauchy"
    ) -> None:
        self.loc, self.scale = self._adopt(validate_args, allow_nan_stats, name, loc, scale, positive=[1])

    def _log_prob(self, x: Tensor) -> Tensor:
        return -log1p(square(self._standardized(x))) - log(math.pi * self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        return atan(self._standardized(x)) / math.pi + 0.5

    def _quantile(self, p: Tensor) -> Tensor:
        return self.loc + self.scale * tan(math.pi * (p - 0.5))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return self._quantile(random_uniform(self._shape(count), dtype=self.dtype, seed=seed))

    def _mean(self) -> Tensor:
        return self._where_defined(convert(False), self._mode())

    _stddev = _mean

    def _entropy(self) -> Tensor:
        return self._spread(log(4 * math.pi * self.scale))


class StudentT(_Symmetric):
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

    def _log_normalizer(self) -> Tensor:
        return log(abs(self.scale) * sqrt(self.df * math.pi)) + lgamma(self.df / 2) - lgamma((self.df + 1) / 2)

    def _log_prob(self, x: Tensor) -> Tensor:
        return -(self.df + 1) / 2 * log1p(square(self._standardized(x)) / self.df) - self._log_normalizer()

    def _cdf(self, x: Tensor) -> Tensor:
        return self._standard_cdf(self._standardized(x))

    def _survival_function(self, x: Tensor) -> Tensor:
        return self._standard_cdf(-self._standardized(x))

    def _standard_cdf(self, t: Tensor) -> Tensor:
        """Near 0, a series. There `betainc` has an infinite slope, and its argument has lost the digits of `t`."""
        df, is_central = self.df, square(t) < _CENTRAL * minimum(self.df, 1)
        near, far = where_v2(is_central, t, 0), where_v2(is_central, 1, t)
        u = square(near) / df
        peak = exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(df * math.pi)
        series = 0.5 + peak * near * (1 - (df + 1) * u / 6 * (1 - (df + 3) * u * 3 / 20))
        tail = 0.5 * incomplete_beta(df / 2, 0.5, df / (square(far) + df))
        return where_v2(is_central, series, where_v2(t < 0, tail, 1 - tail))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        normal = random_normal(self._shape(count), dtype=self.dtype, seed=seed)
        squares = random_gamma([count], self._spread(self.df / 2), 0.5, self.dtype, salted(seed, "student_t"))
        return normal / sqrt(squares / self.df) * self.scale + self.loc

    def _mean(self) -> Tensor:
        return self._where_defined(self.df > 1, super()._mean())

    def _mode(self) -> Tensor:
        return self.loc

    def _variance(self) -> Tensor:
        finite = square(self.scale) * self.df / where_v2(self.df > 2, self.df - 2, 1.0)
        return self._where_defined(self.df > 1, self._spread(where_v2(self.df > 2, finite, math.inf)))

    def _entropy(self) -> Tensor:
        power = (self.df + 1) / 2
        return self._spread(self._log_normalizer() + power * (digamma(power) - digamma(self.df / 2)))


class Uniform(Scalar):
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

    def range(self, name: str = "range") -> Tensor:
        """`high - low`."""
        return subtract(self.high, self.low, name)

    def _log_prob(self, x: Tensor) -> Tensor:
        inside = where_v2((x < self.low) | (x >= self.high), -math.inf, -log(self._width))
        return where_v2(is_nan(x), x, inside)

    def _cdf(self, x: Tensor) -> Tensor:
        return minimum(maximum((x - self.low) / self._width, 0), 1)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return self.low + self._width * random_uniform(self._shape(count), dtype=self.dtype, seed=seed)

    def _mean(self) -> Tensor:
        return self.low + self._width / 2

    def _variance(self) -> Tensor:
        return square(self._width) / 12

    def _entropy(self) -> Tensor:
        return log(self._width)
