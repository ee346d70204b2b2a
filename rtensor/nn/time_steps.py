"""What the loops over batches of sequences share."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, joining, logic, shapes


def size_of(x: Tensor, axis: int) -> Any:
    """A number if it is known, and otherwise a tensor."""
    return (x._dims and x._dims[axis]) or shapes.shape(x)[axis]


def swap_time(x: Tensor) -> Tensor:
    """From [batch, time, ...] to [time, batch, ...], or back."""
    if x._dims is None:
        return shapes.transpose(x, joining.concat([[1, 0], constants.range(2, shapes.rank(x))], 0))
    advance(6)  # TensorFlow computes the order of axes, from a rank and a range
    return shapes.transpose(x, [1, 0, *range(2, len(x._dims))])


def held(is_over: Any, state: Any, output: Any, next_state: Any) -> tuple[Any, Any]:
    """The result of a step, undone for the sequences that are over."""

    def pick(old: Any, new: Any) -> Any:
        return logic.where(is_over, old, new) if isinstance(new, Tensor) and new._dims != () else new

    with uncounted():  # TensorFlow has these from before its loop
        zeros = nest.map_structure(constants.zeros_like, output)
    return nest.map_structure(pick, zeros, output), nest.map_structure(pick, state, next_state, check_types=False)
