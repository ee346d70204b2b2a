"""Cross-entropies of probabilities, which use the logits instead where the graph has them."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import casts, cross_entropy, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.clipping import clip_by_value
from rtensor._engine.ops.elementary import log
from rtensor._engine.ops.reductions import reduce_sum
from rtensor.keras.backend._settings import epsilon


def _clipped(probabilities: Tensor, margin: float) -> Tensor:
    clipped: Tensor = clip_by_value(probabilities, margin, 1 - convert(margin, probabilities.dtype.base_dtype))
    return clipped


def _logits(output: Tensor, activation: str) -> Tensor | None:
    """The input of the op of this type that gave `output`, if one did."""
    return output.op.inputs[0] if not isinstance(output, EagerValue) and output.op.type == activation else None


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Any:
    """The cross-entropy of each element."""
    output = convert(output)
    if (logits := output if from_logits else _logits(output, "Sigmoid")) is not None:
        return cross_entropy.sigmoid_cross_entropy_with_logits(labels=target, logits=logits)
    target, output = convert(target, output.dtype.base_dtype), _clipped(output, epsilon())
    return -(target * log(output + epsilon()) + (1 - target) * log(1 - output + epsilon()))


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    """The cross-entropy between distributions along `axis`."""
    output = convert(output)
    if (logits := output if from_logits else _logits(output, "Softmax")) is not None:
        return cross_entropy.softmax_cross_entropy_with_logits_v2(labels=target, logits=logits, axis=axis)
    return -reduce_sum(log(_clipped(output / reduce_sum(output, axis, True), epsilon())) * target, axis)


def sparse_categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    """`categorical_crossentropy` for the numbers of classes, which may have an axis of size 1 in their place."""
    output = convert(output)
    if (logits := output if from_logits else _logits(output, "Softmax")) is None:
        logits = log(_clipped(output, epsilon()))
    if axis != -1:
        order = list(range(len(logits.shape)))
        order.append(order.pop(axis))
        logits = shapes.transpose(logits, order)
    labels = shapes.reshape(casts.cast(target, dtypes.int64), shapes.shape(logits)[:-1])
    return cross_entropy.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
