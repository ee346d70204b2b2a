"""Losses as one replica's share of the whole. A program here has one replica."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_sum


def compute_average_loss(per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None) -> Tensor:
    """The weighted sum of the losses, over the size of the batch."""
    losses = convert(per_example_loss)
    losses.shape.with_rank_at_least(1)
    count = cast(shapes.shape(losses)[0] if global_batch_size is None else global_batch_size, losses.dtype)
    if sample_weight is not None:
        weights = cast(sample_weight, losses.dtype)
        ranks = weights.shape.ndims, losses.shape.ndims
        if ranks[0] and ranks[1] and abs(ranks[0] - ranks[1]) == 1:
            weights = shapes.squeeze(weights, -1) if ranks[0] > ranks[1] else weights[..., None]
        losses *= weights
    return reduce_sum(losses) / count


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """The sum of the penalties."""
    return reduce_sum(regularization_loss)
