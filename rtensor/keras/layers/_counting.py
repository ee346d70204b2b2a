"""How many ops TensorFlow's loop over a built-in cell has, which decides the seeds of the layers after it."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import nest
from rtensor.keras import activations

#: By the cell's number of gates: the plain loop, what `implementation=2` saves, and the reads of variables as states.
_OPS = {1: (81, 0, 2), 3: (225, 36, 5), 4: (219, 68, 7)}


def ops_of_loop(layer: Any, cell: Any, has_mask: bool) -> int:
    """It is right for a dense cell with a bias, in a loop that is not unrolled, with `training` as a tensor."""
    plain, saved, state_reads = _OPS[cell._gates]
    count = plain - saved * (cell.implementation == 2) + state_reads * layer.stateful
    if getattr(cell, "recurrent_activation", None) is not activations.hard_sigmoid:
        count -= 14 * (cell._gates - 1)
    count += (26 * cell._gates + 3) * (bool(cell.dropout) + bool(cell.recurrent_dropout))
    if has_mask:
        count += 27 + 3 * len(nest.flatten(cell.state_size)) + layer.zero_output_for_mask
    return int(count + 2 * (1 + has_mask) * layer.go_backwards)
