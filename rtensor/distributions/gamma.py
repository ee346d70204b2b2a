"""The gamma distribution, and those that are made from it."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.distributions import random_gamma
from rtensor._engine.ops.elementary import log, square
from rtensor._engine.ops.formulas import xlogy
from rtensor._engine.ops.joining import stack
from rtensor._engine.ops.matrices import matrix_diag
from rtensor._engine.ops.reductions import reduce_all, reduce_sum
from rtensor._engine.ops.seeds import salted
from rtensor._engine.ops.special import digamma, igamma, igammac, lbeta, lgamma
from rtensor.distributions._base import NOT_REPARAMETERIZED, Distribution, is_on_simplex
from rtensor.distributions.continuous import Scalar, incomplete_beta


class Gamma(Scalar):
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

    def _supports(self, x: Tensor) -> Tensor:
        return x > 0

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

    def _mode(self) -> Tensor:
        return self._where_defined(self.concentration > 1, (self.concentration - 1) / self.rate)

    def _kl_divergence(self, other: Gamma) -> Tensor:
        own, theirs = self.concentration, other.concentration
        of_shapes = (own - theirs) * digamma(own) + lgamma(theirs) - lgamma(own)
        return of_shapes + theirs * log(self.rate / other.rate) + own * (other.rate / self.rate - 1)


class Exponential(Gamma):
    """The gamma distribution of shape 1."""

    def __init__(
        self, rate: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Exponential"
    ) -> None:
        super().__init__(1.0, rate, validate_args, allow_nan_stats, name)

    def _log_survival_function(self, x: Tensor) -> Tensor:
        return -self.rate * x

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return -log(self._above_zero(count, seed)) / self.rate


class Chi2(Gamma):
    """The sum of the squares of `df` standard normals."""

    def __init__(self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2") -> None:
        (self.df,) = self._adopt(validate_args, allow_nan_stats, name, df)
        super().__init__(self.df / 2, 0.5, validate_args, allow_nan_stats, name)


class InverseGamma(Scalar):
    """The reciprocal of a draw from `Gamma(concentration, rate)`."""

    reparameterization_type = NOT_REPARAMETERIZED

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGamma",
    ) -> None:
        self._gamma = Gamma(concentration, rate, validate_args, allow_nan_stats, name)
        parameters = self._gamma.concentration, self._gamma.rate
        self.concentration, self.rate = self._adopt(validate_args, allow_nan_stats, name, *parameters)

    def _supports(self, x: Tensor) -> Tensor:
        return x > 0

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._gamma._log_prob(1 / x) - 2 * log(x)

    def _cdf(self, x: Tensor) -> Tensor:
        return igammac(self.concentration, self.rate / x)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return 1 / self._gamma._sample_n(count, seed)

    def _mean(self) -> Tensor:
        return self._where_defined(self.concentration > 1, self.rate / (self.concentration - 1))

    def _variance(self) -> Tensor:
        shape = self.concentration
        return self._where_defined(shape > 2, square(self.rate / (shape - 1)) / (shape - 2))

    def _mode(self) -> Tensor:
        return self.rate / (1 + self.concentration)

    def _entropy(self) -> Tensor:
        return self._gamma._entropy() + 2 * (log(self.rate) - digamma(self.concentration))


class Dirichlet(Distribution):
    """Positive vectors that sum to 1."""

    _event_rank = 1

    def __init__(
        self, concentration: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Dirichlet"
    ) -> None:
        (self.concentration,) = self._adopt(validate_args, allow_nan_stats, name, concentration, positive=[0])
        self.total_concentration = reduce_sum(self.concentration, -1)

    def _supports(self, x: Tensor) -> Tensor:
        return is_on_simplex(x)

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_sum(xlogy(self.concentration - 1, x), -1) - lbeta(self.concentration)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        parts = random_gamma([count], self.concentration, dtype=self.dtype, seed=seed)
        return parts / reduce_sum(parts, -1, keepdims=True)

    def _mean(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration[..., None])

    def _covariance(self) -> Tensor:
        mean, total = self._mean(), self.total_concentration[..., None, None]
        return (matrix_diag(mean) - mean[..., None] * mean[..., None, :]) / (1 + total)

    def _mode(self) -> Tensor:
        excess = self.concentration - 1
        return self._where_defined(reduce_all(excess > 0, -1, True), excess / reduce_sum(excess, -1, True))

    def _expected_log_prob(self, other: Dirichlet) -> Tensor:
        """The mean of `other.log_prob` over this distribution's draws."""
        logs = digamma(self.concentration) - digamma(self.total_concentration[..., None])
        return reduce_sum((other.concentration - 1) * logs, -1) - lbeta(other.concentration)

    def _entropy(self) -> Tensor:
        return -self._expected_log_prob(self)

    def _kl_divergence(self, other: Dirichlet) -> Tensor:
        return self._expected_log_prob(self) - self._expected_log_prob(other)


class Beta(Scalar):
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

    def _supports(self, x: Tensor) -> Tensor:
        return (x > 0) & (x < 1)

    def _log_prob(self, x: Tensor) -> Tensor:
        constant = lgamma(self.total_concentration) - lgamma(self.concentration1) - lgamma(self.concentration0)
        return xlogy(self.concentration1 - 1, x) + xlogy(self.concentration0 - 1, 1 - x) + constant

    def _cdf(self, x: Tensor) -> Tensor:
        return incomplete_beta(self.concentration1, self.concentration0, x)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        first = random_gamma([count], self._spread(self.concentration1), dtype=self.dtype, seed=seed)
        second = random_gamma([count], self._spread(self.concentration0), dtype=self.dtype, seed=salted(seed, "beta"))
        return first / (first + second)

    def _mean(self) -> Tensor:
        return self.concentration1 / self.total_concentration

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration)

    def _as_dirichlet(self) -> Dirichlet:
        pairs = stack([self._spread(self.concentration1), self._spread(self.concentration0)], -1)
        return Dirichlet(pairs, allow_nan_stats=self.allow_nan_stats, name=self.name)

    def _mode(self) -> Tensor:
        return self._as_dirichlet()._mode()[..., 0]

    def _entropy(self) -> Tensor:
        return self._as_dirichlet()._entropy()

    def _kl_divergence(self, other: Beta) -> Tensor:
        return self._as_dirichlet()._kl_divergence(other._as_dirichlet())
