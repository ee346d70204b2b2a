"""Weighting the losses of a batch, and reducing them to one."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32, float64
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import shapes
from rtensor._engine.ops.arithmetic import div_no_nan
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.reductions import reduce_sum
from rtensor.nn.weights import broadcast_weights, line_up, without_spare_axis


class ReductionV2:
    """What becomes of the weighted losses. `AUTO` is `SUM_OVER_BATCH_SIZE`, the sum divided by their count."""

    AUTO = "auto"
    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        return cls.AUTO, cls.NONE, cls.SUM, cls.SUM_OVER_BATCH_SIZE

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in cls.all():
            raise ValueError(f"A reduction is one of {cls.all()}, not {key!r}.")


def lined_up(y_true: Any, y_pred: Any) -> tuple[Tensor, Tensor]:
    """Drop a last axis of size 1 that only one of the two has. Predictions keep an axis of classes."""
    y_true, y_pred = convert(y_true), convert(y_pred)
    dims, rank = y_pred._dims, y_true.shape.ndims
    return (y_true, y_pred) if dims and rank == len(dims) - 1 and dims[-1] != 1 else line_up(y_true, y_pred)


def fitted_weights(weights: Any, values: Tensor) -> Tensor:
    """The weights in the dtype of the values, with a last axis dropped or added if the ranks differ by 1."""
    weights = cast(weights, values.dtype.base_dtype)
    if weights._dims == ():
        return convert(weights)
    fitted: Tensor = without_spare_axis(convert(weights), values)
    is_short = fitted._dims is not None and values.shape.ndims == len(fitted._dims) + 1
    return shapes.expand_dims(fitted, -1) if is_short else fitted


def squeeze_or_expand_dimensions(y_pred: Any, y_true: Any = None, sample_weight: Any = None) -> tuple[Any, ...]:
    """The predictions and labels lined up, and then the weights if there are any."""
    y_true, y_pred = (None, convert(y_pred)) if y_true is None else lined_up(y_true, y_pred)
    return (y_pred, y_true) if sample_weight is None else (y_pred, y_true, fitted_weights(sample_weight, y_pred))


def reduce_weighted_loss(weighted_losses: Tensor, reduction: str = ReductionV2.SUM_OVER_BATCH_SIZE) -> Tensor:
    if reduction == ReductionV2.NONE:
        return weighted_losses
    total = reduce_sum(weighted_losses)
    if reduction == ReductionV2.SUM:
        return total
    return div_no_nan(total, cast(shapes.size(weighted_losses), total.dtype), "value")


def compute_weighted_loss(
    losses: Any, sample_weight: Any = None, reduction: str = ReductionV2.SUM_OVER_BATCH_SIZE, name: str | None = None
) -> Tensor:
    """Weight and reduce the losses, in float32 or better."""
    ReductionV2.validate(reduction)
    with name_scope(name, "weighted_loss", [losses, sample_weight]):
        losses = convert(losses)
        dtype = losses.dtype.base_dtype
        losses = cast(losses, float64 if dtype is float64 else float32)
        if sample_weight is not None:
            losses *= broadcast_weights(fitted_weights(sample_weight, losses), losses)
        return cast(reduce_weighted_loss(losses, reduction), dtype)
