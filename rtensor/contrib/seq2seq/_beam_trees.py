"""Following the beams of a search back from its last step."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.shape_rules import merged, with_rank


def _shape(step_ids: Static, parent_ids: Static, lengths: Static, end_token: Static) -> Dims:
    with_rank(end_token, 0, "end_token")
    (batch,) = with_rank(lengths, 1, "max_sequence_lengths")
    return merged(with_rank(step_ids, 3, "step_ids"), parent_ids.dims, (None, batch, None))


def _gather_tree(xp: Any, step_ids: Array, parent_ids: Array, lengths: Array, end_token: Array) -> Any:
    steps, batch, width = step_ids.shape
    paths, beams = xp.empty_like(step_ids), xp.tile(xp.arange(width), (batch, 1))
    for time in reversed(range(steps)):
        if ((beams < 0) | (beams >= width)).any():
            raise Refusal(f"got a parent outside [0, {width}) at step {time + 1}")
        is_inside = (time < lengths)[:, None]
        paths[time] = xp.where(is_inside, xp.take_along_axis(step_ids[time], beams, 1), end_token)
        beams = xp.where(is_inside, xp.take_along_axis(parent_ids[time], beams, 1), beams)
    return xp.where(xp.cumsum(paths == end_token, 0) > 0, end_token, paths)


register(OpDef(
    "GatherTree", ("step_ids", "parent_ids", Input("max_sequence_lengths", dtypes.int32), "end_token"),
    _shape, _gather_tree, dtypes=frozenset({dtypes.int32}), allocates=True, is_internal=True,
))  # fmt: skip


def gather_tree(
    step_ids: Any, parent_ids: Any, max_sequence_lengths: Any, end_token: Any, name: str | None = None
) -> Tensor:
    """The ids on the way to each last beam, as [time, batch, beam]. After an `end_token`, there are only more."""
    return apply("GatherTree", step_ids, parent_ids, max_sequence_lengths, end_token, name=name)
