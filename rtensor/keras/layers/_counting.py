"""How many ops TensorFlow makes for recurrent layers and wrappers, which decides the seeds of the layers after them."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.core.counting import SIZE_OPS
from rtensor.keras import activations

#: By the cell's number of gates: the plain loop, what `implementation=2` saves, and the reads of variables as states.
_OPS = {1: (81, 0, 2), 3: (225, 36, 5), 4: (219, 68, 7)}


def ops_of_loop(layer: Any, cell: Any, has_mask: bool) -> int:
    """It is right for a dense cell with a bias, in a loop that is not unrolled, with `training` as a tensor."""
    plain, saved, state_reads = _OPS[cell._gates]
    count = plain - saved * (cell.implementation == 2) + state_reads * layer.stateful
    if getattr(cell, "recurrent_activation", None) is not activations.hard_sigmoid:
        count -= 14 * (cell._gates - 1)
    if cell.activation is activations.linear:
        count -= 4 if cell._gates == 4 else 2
    if getattr(cell, "reset_after", False):
        count += 28 if cell.implementation == 1 else -8
    count += (26 * cell._gates + 3) * (bool(cell.dropout) + bool(cell.recurrent_dropout))
    if has_mask:
        count += 27 + 3 * len(nest.flatten(cell.state_size)) + layer.zero_output_for_mask
    return int(count + 2 * (1 + has_mask) * layer.go_backwards)


def _ops_of_reshape(sizes: list[int | None], has_tensor: bool = False) -> int:
    """To a batch of -1 and these sizes, of which the unknown ones are sliced from one shape."""
    unknown = sizes.count(None)
    if not (unknown or has_tensor):
        return 2
    return bool(unknown) + (SIZE_OPS - 1) * unknown + (1 + len(sizes) - unknown - has_tensor) + 2


def ops_of_folding(x: Any) -> int:
    """For making one axis of batch and time."""
    return _ops_of_reshape(x.shape.as_list()[2:])


def ops_of_unfolding(y: Any) -> int:
    """For the reverse, which gave `y`."""
    steps, *item = y.shape.as_list()[1:]
    return (steps is None) * SIZE_OPS + _ops_of_reshape([1, *item], steps is None)
