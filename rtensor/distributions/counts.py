"""Distributions of a count, or of a count for each of several classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.activations import softplus
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.distributions import random_gamma, random_poisson
from rtensor._engine.ops.elementary import exp, floor, log, sigmoid
from rtensor._engine.ops.gathering import one_hot
from rtensor._engine.ops.logic import equal
from rtensor._engine.ops.matrices import matrix_diag
from rtensor._engine.ops.random import multinomial
from rtensor._engine.ops.reductions import reduce_max, reduce_sum
from rtensor._engine.ops.seeds import salted
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.ops.shapes import broadcast_to, reshape, shape
from rtensor._engine.ops.softmax import log_softmax
from rtensor._engine.ops.special import igammac, lbeta, lgamma
from rtensor.distributions._base import required
from rtensor.distributions.continuous import incomplete_beta
from rtensor.distributions.discrete import Discrete, the_one, weighted


def _checked(owner: Discrete, counts: Tensor, is_possible: Callable[[], Any] = lambda: True) -> Tensor:
    """The counts. With `validate_args`, a run fails if one is negative or `is_possible` does not hold."""
    if not owner.validate_args:
        return counts
    return required((counts >= 0) & is_possible(), counts, f"These counts cannot be a draw from {owner.name}.")


class Poisson(Discrete):
    """A count whose mean is `rate`."""

    def __init__(
        self,
        rate: Any = None,
        log_rate: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Poisson",
    ) -> None:
        given = the_one(rate=rate, log_rate=log_rate)
        (given,) = self._adopt(validate_args, allow_nan_stats, name, given, positive=[0] * (log_rate is None))
        self.rate, self.log_rate = (exp(given), given) if rate is None else (given, log(given))

    def _log_prob(self, x: Tensor) -> Tensor:
        x = _checked(self, x)
        return weighted(x, self.log_rate) - self.rate - lgamma(x + 1)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return random_poisson(self.rate, [count], self.dtype, seed)

    def _mean(self) -> Tensor:
        return self.rate

    _variance = _mean

    def _cdf(self, x: Tensor) -> Tensor:
        return igammac(1 + x, self.rate)

    def _mode(self) -> Tensor:
        return floor(self.rate)


class _Trials(Discrete):
    def _adopt_trials(self, given: dict[str, Any]) -> None:
        """Do the work of a constructor, given its `locals()`."""
        chance = the_one(probs=given["probs"], logits=given["logits"])
        self.total_count, chance = self._adopt(
            given["validate_args"], given["allow_nan_stats"], given["name"], given["total_count"], chance
        )
        both = self._class_logits_and_probs if self._event_rank else self._logits_and_probs
        self.logits, self.probs = both(chance, given["probs"] is None)

    def _log_sequence(self, successes: Tensor, failures: Tensor) -> Tensor:
        """The log probability of one order of these outcomes."""
        return -weighted(successes, softplus(-self.logits)) - weighted(failures, softplus(self.logits))


class Binomial(_Trials):
    """The number of successes in `total_count` trials."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Binomial",
    ) -> None:
        self._adopt_trials(locals())

    def _log_prob(self, x: Tensor) -> Tensor:
        x = _checked(self, x, lambda: x <= self.total_count)
        failures = self.total_count - x
        return self._log_sequence(x, failures) + lgamma(self.total_count + 1) - lgamma(x + 1) - lgamma(failures + 1)

    def _cdf(self, x: Tensor) -> Tensor:
        is_all = cast(x >= self.total_count, self.dtype)
        return maximum(is_all, incomplete_beta(self.total_count - x + is_all, x + 1, 1 - self.probs))

    def _mean(self) -> Tensor:
        return self.total_count * self.probs

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self.probs)

    def _mode(self) -> Tensor:
        return floor((1 + self.total_count) * self.probs)


class NegativeBinomial(_Trials):
    """The number of successes before `total_count` failures."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "NegativeBinomial",
    ) -> None:
        self._adopt_trials(locals())

    def _log_prob(self, x: Tensor) -> Tensor:
        x = _checked(self, x, lambda: equal(x, floor(x)))
        orders = lgamma(self.total_count + x) - lgamma(x + 1) - lgamma(self.total_count)
        return self._log_sequence(x, self.total_count) + orders

    def _cdf(self, x: Tensor) -> Tensor:
        return incomplete_beta(self.total_count, x + 1, sigmoid(-self.logits))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        rates = random_gamma([count], self.total_count, exp(-self.logits), self.dtype, seed)
        return random_poisson(rates, [], self.dtype, salted(seed, "negative_binom"))

    def _mean(self) -> Tensor:
        return self.total_count * exp(self.logits)

    def _variance(self) -> Tensor:
        return self._mean() / sigmoid(-self.logits)

    def _mode(self) -> Tensor:
        return floor(maximum(self.total_count - 1, 0) * exp(self.logits))


class _Tally(Discrete):
    """How often each class comes up in `total_count` draws."""

    _event_rank = 1
    total_count: Tensor

    def _chances(self) -> Tensor:
        """The mean share of each class."""
        raise NotImplementedError

    def _spread(self) -> Tensor:
        """The covariance, as a multiple of that of a single draw."""
        return self.total_count

    def _log_orders(self, x: Tensor) -> Tensor:
        x = _checked(self, x, lambda: equal(x, floor(x)) & equal(reduce_sum(x, -1), self.total_count)[..., None])
        return lgamma(self.total_count + 1) - reduce_sum(lgamma(x + 1), -1)

    def _counted(self, logits: Tensor, count: Tensor, seed: int | None) -> Tensor:
        """Every row makes as many draws as the longest needs, and counts its own number of them."""
        logits = broadcast_to(logits, self._shape(count))
        totals = reshape(cast(broadcast_to(self.total_count, shape(logits)[:-1]), dtypes.int32), [-1])
        classes, most = shape(logits)[-1], reduce_max(totals)
        draws = one_hot(multinomial(reshape(logits, [-1, classes]), most, seed), classes, dtype=self.dtype)
        return reduce_sum(draws * sequence_mask(totals, most, self.dtype)[..., None], 1)

    def _mean(self) -> Tensor:
        return self.total_count[..., None] * self._chances()

    def _variance(self) -> Tensor:
        return self._spread()[..., None] * self._chances() * (1 - self._chances())

    def _covariance(self) -> Tensor:
        chances = self._chances()
        return self._spread()[..., None, None] * (matrix_diag(chances) - chances[..., None] * chances[..., None, :])


class Multinomial(_Tally, _Trials):
    """How often each class comes up in `total_count` independent draws."""

    def __init__(
        self,
        total_count: Any,
        logits: Any = None,
        probs: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Multinomial",
    ) -> None:
        self._adopt_trials(locals())
        self._spanning = [self.total_count[..., None], self.probs]

    def _chances(self) -> Tensor:
        return self.probs

    def _log_prob(self, x: Tensor) -> Tensor:
        return reduce_sum(weighted(x, log_softmax(self.logits)), -1) + self._log_orders(x)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return self._counted(self.logits, count, seed)


class DirichletMultinomial(_Tally):
    """A `Multinomial` whose probabilities are drawn from a `Dirichlet`."""

    def __init__(
        self,
        total_count: Any,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "DirichletMultinomial",
    ) -> None:
        self.total_count, self.concentration = self._adopt(
            validate_args, allow_nan_stats, name, total_count, concentration, positive=[1]
        )
        self.total_concentration = reduce_sum(self.concentration, -1)
        self._spanning = [self.total_count[..., None], self.concentration]

    def _chances(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _spread(self) -> Tensor:
        return self.total_count * (self.total_count + self.total_concentration) / (1 + self.total_concentration)

    def _log_prob(self, x: Tensor) -> Tensor:
        return lbeta(self.concentration + x) - lbeta(self.concentration) + self._log_orders(x)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        weights = random_gamma([count], broadcast_to(self.concentration, self._shape()), dtype=self.dtype, seed=seed)
        return self._counted(log(weights), count, salted(seed, "dirichlet_multinomial"))
