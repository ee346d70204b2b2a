"""The loss over padded sequences."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.ops import arithmetic, casts, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.cross_entropy import sparse_softmax_cross_entropy_with_logits
from rtensor._engine.ops.reductions import count_nonzero, reduce_sum


def sequence_loss(
    logits: Any,
    targets: Any,
    weights: Any,
    average_across_timesteps: bool = True,
    average_across_batch: bool = True,
    sum_over_timesteps: bool = False,
    sum_over_batch: bool = False,
    softmax_loss_function: Any = None,
    name: str | None = None,
) -> Any:
    """The weighted cross entropy of [batch, time, class] logits against [batch, time] targets.

    An average divides by the sum of the weights, and a sum by the count of those that are not 0.
    """
    averaged = [axis for axis, flag in enumerate((average_across_batch, average_across_timesteps)) if flag]
    summed = [axis for axis, flag in enumerate((sum_over_batch, sum_over_timesteps)) if flag]
    if averaged and summed:
        raise ValueError("sequence_loss either averages or sums. To sum, set both average_across flags to False.")
    with name_scope(name, "sequence_loss", [logits, targets, weights]):
        logits, targets, weights = convert(logits), convert(targets), convert(weights)
        for label, x, rank in ("logits", logits, 3), ("targets", targets, 2), ("weights", weights, 2):
            if x.shape.ndims not in (None, rank):
                raise ValueError(f"sequence_loss needs rank {rank} for {label}, but got the shape {x.shape}.")
        rows, labels = shapes.reshape(logits, [-1, shapes.shape(logits)[2]]), shapes.reshape(targets, [-1])
        losses = (softmax_loss_function or sparse_softmax_cross_entropy_with_logits)(labels=labels, logits=rows)
        losses *= shapes.reshape(weights, [-1])
        if len(axes := averaged or summed) < 2:
            losses = shapes.reshape(losses, shapes.shape(logits)[:2])
        if not axes:
            return losses
        axis = axes if len(axes) == 1 else None
        total = reduce_sum(losses, axis)
        divisor = reduce_sum(weights, axis) if averaged else casts.cast(count_nonzero(weights, axis), total.dtype)
        return arithmetic.div_no_nan(total, divisor)
