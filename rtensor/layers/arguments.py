"""The forms in which layers take their arguments: choices in any case, and one size for several."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.values import as_ints
from rtensor._engine.variables import initializers

ZEROS, ONES = initializers.Zeros(), initializers.Ones()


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
