"""The forms in which layers take their arguments: names for functions, and one size for several."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core.values import as_ints
from rtensor._engine.ops import activations, clipping, constants, elementary
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.softmax import softmax
from rtensor._engine.variables import initializers
from rtensor.keras.engine.naming import snake_case

ZEROS, ONES = initializers.Zeros(), initializers.Ones()

_ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "elu": activations.elu,
    "exponential": elementary.exp,
    "hard_sigmoid": lambda x: clipping.clip_by_value(x * 0.2 + 0.5, 0.0, 1.0),
    "linear": lambda x: x,
    "relu": activations.relu,
    "selu": activations.selu,
    "sigmoid": elementary.sigmoid,
    "softmax": softmax,
    "softplus": activations.softplus,
    "softsign": activations.softsign,
    "tanh": elementary.tanh,
}
_INITIALIZERS: dict[str, Callable[..., Any]] = {
    "glorot_normal": initializers.GlorotNormal(),
    "glorot_uniform": initializers.GlorotUniform(),
    "he_normal": initializers.he_normal(),
    "he_uniform": initializers.he_uniform(),
    "identity": initializers.Identity(),
    "lecun_normal": initializers.lecun_normal(),
    "lecun_uniform": initializers.lecun_uniform(),
    "ones": ONES,
    "orthogonal": initializers.Orthogonal(),
    "truncated_normal": initializers.TruncatedNormal(stddev=0.05),
    "zeros": ZEROS,
    **dict.fromkeys(("normal", "random_normal"), initializers.RandomNormal(stddev=0.05)),
    **dict.fromkeys(("uniform", "random_uniform"), initializers.RandomUniform(-0.05, 0.05)),
}


class Regularizer:
    """The base of the classes whose objects give a penalty for weights."""

    def __call__(self, x: Any) -> Any:
        return 0.0

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Regularizer:
        return cls(**config)


@dataclass
class L1L2(Regularizer):
    """`l1` times the sum of the magnitudes, plus `l2` times the sum of the squares."""

    l1: float = 0.0
    l2: float = 0.0

    def __call__(self, x: Any) -> Any:
        parts = (self.l1, elementary.abs), (self.l2, elementary.square)
        terms = (factor * reduce_sum(measure(x)) for factor, measure in parts if factor)
        return sum(terms, 0.0) if self.l1 or self.l2 else constants.constant(0.0)


_REGULARIZERS = {"l1": L1L2(l1=0.01), "l2": L1L2(l2=0.01), "l1_l2": L1L2(0.01, 0.01)}


def _function(kind: str, named: Mapping[str, Callable[..., Any]], given: Any) -> Any:
    if given is None or callable(given):
        return given
    if isinstance(given, str) and snake_case(given) in named:
        return named[snake_case(given)]
    raise ValueError(f"The {kind} must be a function, None or one of {sorted(named)}, not {given!r}.")


as_activation = functools.partial(_function, "activation", _ACTIVATIONS)
as_initializer = functools.partial(_function, "initializer", _INITIALIZERS)
as_regularizer = functools.partial(_function, "regularizer", _REGULARIZERS)


def as_sizes(value: Any, rank: int, label: str) -> tuple[int, ...]:
    """A size for each of `rank` axes, from one for all or from one for each."""
    try:
        sizes = as_ints(value)
    except TypeError:
        sizes = ()
    if len(sizes) not in (1, rank):
        raise ValueError(f"`{label}` must be an integer or {rank} of them, not {value!r}.")
    return sizes * (rank // len(sizes))


def one_of(label: str, value: Any, *allowed: str) -> str:
    """`value` in lower case."""
    if (choice := str(value).lower()) not in allowed:
        raise ValueError(f"`{label}` must be one of {list(allowed)}, not {value!r}.")
    return choice


def as_data_format(data_format: str | None) -> str:
    return one_of("data_format", data_format or "channels_last", "channels_last", "channels_first")
