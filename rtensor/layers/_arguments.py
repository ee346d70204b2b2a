"""The forms in which layers take their arguments: names for functions, and one size for several."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from rtensor.core.values import as_ints
from rtensor.layers._naming import snake_case
from rtensor.nn._softmax import softmax
from rtensor.ops import activations, clipping, elementary, initializers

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


def _function(kind: str, named: Mapping[str, Callable[..., Any]], given: Any) -> Any:
    if given is None or callable(given):
        return given
    if isinstance(given, str) and snake_case(given) in named:
        return named[snake_case(given)]
    raise ValueError(f"An {kind} is a function, None or one of {sorted(named)}, not {given!r}.")


as_activation = functools.partial(_function, "activation", _ACTIVATIONS)
as_initializer = functools.partial(_function, "initializer", _INITIALIZERS)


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
