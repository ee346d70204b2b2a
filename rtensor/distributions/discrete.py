"""Distributions of a class, and mixtures, which draw a class first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.activations import softplus
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.elementary import log, log1p, sigmoid, square
from rtensor._engine.ops.gathering import one_hot
from rtensor._engine.ops.joining import stack
from rtensor._engine.ops.logic import equal, is_inf, where_v2
from rtensor._engine.ops.ordering import argmax
from rtensor._engine.ops.random import multinomial, random_uniform
from rtensor._engine.ops.reductions import reduce_logsumexp, reduce_sum
from rtensor._engine.ops.sequences import sequence_mask
from rtensor._engine.ops.shapes import reshape, shape, transpose
from rtensor._engine.ops.softmax import log_softmax, softmax
from rtensor.distributions._base import NOT_REPARAMETERIZED, Distribution, is_on_simplex, required


def the_one(**alternatives: Any) -> Any:
    given = [value for value in alternatives.values() if value is not None]
    if len(given) != 1:
        raise ValueError(f"Must pass {' or '.join(alternatives)}, but not both.")
    return given[0]


def weighted(weights: Tensor, logs: Tensor) -> Tensor:
    """`weights * logs`, where a weight of 0 cancels an infinity."""
    return weights * where_v2(equal(weights, 0) & is_inf(logs), 0.0, logs)


class Discrete(Distribution):
    reparameterization_type = NOT_REPARAMETERIZED

    def _as_value(self, value: Any) -> Tensor:
        return cast(value, self._real) if is_tensor_like(value) else convert(value, self._real)

    def _logits_and_probs(self, given: Tensor, are_logits: bool) -> tuple[Tensor, Tensor]:
        """Both forms of the chance of a success."""
        if are_logits:
            return given, sigmoid(given)
        if self.validate_args:
            given = required((given >= 0) & (given <= 1), given, "probs must lie in [0, 1].")
        return log(given) - log1p(-given), given

    def _class_logits_and_probs(self, given: Tensor, are_logits: bool) -> tuple[Tensor, Tensor]:
        """Both forms of the chances of the classes along the last axis."""
        if are_logits:
            return given, softmax(given)
        if self.validate_args:
            given = required(is_on_simplex(given), given, "probs must be positive or zero, and sum to 1.")
        return log(given), given


class Bernoulli(Discrete):
    """1 with probability `probs`, and otherwise 0."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        (given,) = self._adopt(validate_args, allow_nan_stats, name, the_one(probs=probs, logits=logits))
        self.logits, self.probs = self._logits_and_probs(given, probs is None)
        self.dtype = dtypes.as_dtype(dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        return -weighted(x, softplus(-self.logits)) - weighted(1 - x, softplus(self.logits))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return cast(random_uniform(self._shape(count), dtype=self._real, seed=seed) < self.probs, self.dtype)

    def _mean(self) -> Tensor:
        return self.probs

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return cast(self.probs > 0.5, self.dtype)

    def _entropy(self) -> Tensor:
        return -self._log_prob(self.probs)

    def _kl_divergence(self, other: Bernoulli) -> Tensor:
        return self._log_prob(self.probs) - other._log_prob(self.probs)


class Categorical(Discrete):
    """A position along the last axis of `logits` or `probs`, counted from 0."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        (given,) = self._adopt(validate_args, allow_nan_stats, name, the_one(probs=probs, logits=logits))
        self.logits, self.probs = self._class_logits_and_probs(given, probs is None)
        self.dtype, self._spanning = dtypes.as_dtype(dtype), [given[..., 0]]
        self.event_size = given.shape[-1].value or shape(given)[-1]

    def _log_prob(self, x: Tensor) -> Tensor:
        chosen = one_hot(cast(x, dtypes.int32), self.event_size, dtype=self._real)
        return reduce_sum(weighted(chosen, log_softmax(self.logits)), -1) + log(reduce_sum(chosen, -1))

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        return cast(transpose(multinomial(reshape(self.logits, [-1, self.event_size]), count, seed)), self.dtype)

    def _cdf(self, x: Tensor) -> Tensor:
        """As in TensorFlow 1.15, the classes below `x` count, and `x` itself does not."""
        return reduce_sum(sequence_mask(cast(x, dtypes.int32), self.event_size, self._real) * self.probs, -1)

    def _mode(self) -> Tensor:
        return cast(argmax(self.logits, -1), self.dtype)

    def _entropy(self) -> Tensor:
        return -reduce_sum(weighted(self.probs, log_softmax(self.logits)), -1)

    def _kl_divergence(self, other: Categorical) -> Tensor:
        return reduce_sum(weighted(softmax(self.logits), log_softmax(self.logits) - log_softmax(other.logits)), -1)


class Mixture(Distribution):
    """A draw from the one of `components` that `cat` picks."""

    reparameterization_type = NOT_REPARAMETERIZED

    def __init__(
        self,
        cat: Categorical,
        components: Sequence[Distribution],
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        use_static_graph: bool = False,
        name: str = "Mixture",
    ) -> None:
        if not isinstance(cat, Categorical) or not all(isinstance(part, Distribution) for part in components):
            raise TypeError("A Mixture needs a Categorical and a list of distributions.")
        if not cat.logits.shape[-1].is_compatible_with(len(components)):
            raise ValueError(f"`cat` has {cat.event_size} classes, but there are {len(components)} components.")
        self._adopt(validate_args, allow_nan_stats, name, cat.logits)
        self.cat, self.components, first = cat, list(components), components[0]
        self.num_components = len(components)
        self.dtype, self._spanning, self._event_rank = first.dtype, first._spanning, first._event_rank

    def _as_value(self, value: Any) -> Tensor:
        return self.components[0]._as_value(value)

    def _log_prob(self, x: Tensor) -> Tensor:
        parts = stack([component.log_prob(x) for component in self.components], -1)
        return reduce_logsumexp(parts + log_softmax(self.cat.logits), -1)

    def _blend(self, parts: list[Tensor], weights: Tensor) -> Tensor:
        return reduce_sum(stack(parts, -1) * weights[(..., *[None] * self._event_rank, slice(None))], -1)

    def _sample_n(self, count: Tensor, seed: int | None) -> Tensor:
        seeds = [None if seed is None else seed + 2 * place for place in range(len(self.components) + 1)]
        chosen = one_hot(cast(self.cat.sample(count, seed=seeds.pop()), dtypes.int32), len(seeds), dtype=self.dtype)
        return self._blend(
            [part.sample(count, seed=own) for part, own in zip(self.components, seeds, strict=True)], chosen
        )

    def _mean(self) -> Tensor:
        return self._blend([component.mean() for component in self.components], self.cat.probs)

    def _variance(self) -> Tensor:
        spreads = [part.variance() + square(part.mean() - self._mean()) for part in self.components]
        return self._blend(spreads, self.cat.probs)

    def entropy_lower_bound(self, name: str = "entropy_lower_bound") -> Tensor:
        """The mean of the components' entropies."""
        return reduce_sum(stack([part.entropy() for part in self.components], -1) * self.cat.probs, -1, name=name)
