"""What is known of a tensor before a run."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rtensor._engine.core.dims import Dims, Size, element_count, show
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.limits import MOST_PARTS

Array: TypeAlias = NDArray[Any]


def as_array(result: Any) -> Array:
    """A kernel's result, which may be a scalar. One string comes as bare `bytes`."""
    return np.asarray(result, object if isinstance(result, bytes) else None)


class Static:
    """A shape, and perhaps the value. Shape rules receive one of these per input.

    `partial` is for a small integer tensor of which only some entries are known, such as the shape of a batch:
    an object array with `None` in the gaps.
    """

    __slots__ = ("dims", "partial", "value")

    def __init__(self, dims: Dims, value: Array | None = None, partial: Array | None = None) -> None:
        self.dims = dims
        self.value = value
        self.partial = partial

    @classmethod
    def of(cls, value: Array) -> Static:
        return cls(value.shape, value)

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    def entries(self) -> Dims:
        """The integers in row order, with `None` for each unknown one; `None` if their count is unknown or huge."""
        known = self.partial if self.value is None else self.value
        if known is not None:
            return tuple(known.ravel().tolist())
        count = element_count(self.dims)
        return None if count is None or count > MOST_PARTS else (None,) * count

    def integer(self) -> Size:
        """The value of a tensor that must hold exactly one integer."""
        if element_count(self.dims) not in (None, 1):
            raise Refusal(f"needs a single integer, but got a tensor of shape {show(self.dims)}")
        return (self.entries() or (None,))[0]

    def __str__(self) -> str:
        return show(self.dims)
