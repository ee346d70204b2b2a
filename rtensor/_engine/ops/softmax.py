"""Softmax and its logarithm."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.errors import InvalidArgumentError
from rtensor._engine.core.opdef import OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import arithmetic, batch_rules, constants, elementary, joining, logic, shapes
from rtensor._engine.ops.build import apply, convert, either, known_value
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.reductions import reduce_max, reduce_sum
from rtensor._engine.ops.shape_rules import with_rank_from


def softmax_parts(xp: Any, logits: Array) -> tuple[Array, Array, Array]:
    """The logits less their largest, so that nothing overflows; the exponentials of those; and each row's total."""
    shifted = logits - logits.max(-1, keepdims=True, initial=-xp.inf)
    powers = xp.exp(shifted)
    return shifted, powers, powers.sum(-1, keepdims=True)


def _softmax(xp: Any, logits: Array) -> Any:
    _, powers, totals = softmax_parts(xp, logits)
    return xp.divide(powers, totals, out=powers)


def _log_softmax(xp: Any, logits: Array) -> Any:
    shifted, _, totals = softmax_parts(xp, logits)
    return xp.subtract(shifted, xp.log(totals), out=shifted)


def softmax_tensors(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`softmax_parts` as ops."""
    shifted = logits - reduce_max(logits, -1, keepdims=True)
    powers = elementary.exp(shifted)
    return shifted, powers, reduce_sum(powers, -1, keepdims=True)


def _softmax_in_ops(logits: Tensor) -> Tensor:
    _, powers, totals = softmax_tensors(logits)
    return arithmetic.truediv(powers, totals)


def _log_softmax_in_ops(logits: Tensor) -> Tensor:
    shifted, _, totals = softmax_tensors(logits)
    return arithmetic.subtract(shifted, elementary.log(totals))


def through_softmax(upstream: Tensor, probabilities: Tensor) -> Tensor:
    """The gradient of the logits, from that of the probabilities."""
    return (upstream - reduce_sum(upstream * probabilities, -1, keepdims=True)) * probabilities


def _log_softmax_gradient(op: Operation, upstream: Tensor) -> Gradients:
    return (upstream - reduce_sum(upstream, -1, keepdims=True) * elementary.exp(op.outputs[0]),)


def _rows_shape(logits: Static) -> Dims:
    return with_rank_from(logits, 1, "logits")


register(OpDef(
    "Softmax", ("logits",), _rows_shape, _softmax, dtypes=FLOAT, output_names=("softmax",), allocates=True,
    gradient=lambda op, upstream: (through_softmax(upstream, op.outputs[0]),), batch=batch_rules.along(-1),
    decompose=_softmax_in_ops,
))  # fmt: skip
register(OpDef(
    "LogSoftmax", ("logits",), _rows_shape, _log_softmax, dtypes=FLOAT, output_names=("logsoftmax",), allocates=True,
    gradient=_log_softmax_gradient, batch=batch_rules.along(-1), decompose=_log_softmax_in_ops,
))  # fmt: skip


def _swap_with_last(x: Tensor, axis: Any, rank: Tensor, name: str | None = None) -> Tensor:
    last = arithmetic.subtract(rank, 1)
    order = joining.concat([constants.range(axis), [last], constants.range(axis + 1, last), [axis]], 0)
    return shapes.transpose(x, order, name)


def _along(op_type: str, logits: Any, axis: Any, name: str | None) -> Tensor:
    """Apply an op that works on the last axis to any axis."""
    logits, axis = convert(logits), -1 if axis is None else axis
    count = logits.shape.ndims
    index = known_value(convert(axis)) if is_tensor_like(axis) else as_int(axis)
    if index == -1 or (count is not None and index == count - 1):
        return apply(op_type, logits, name=name)
    if count is None:
        raise ValueError(f"{op_type} along an axis other than -1 needs logits of a known rank. Use set_shape.")
    if index is not None and not -count <= index < count:
        raise InvalidArgumentError(None, None, f"{op_type} got axis {index}, but it must be in [{-count}, {count}).")
    rank = shapes.rank(logits)
    if is_tensor_like(axis):
        axis = logic.where(logic.less(axis, 0), axis + rank, axis)
    else:
        axis = as_int(axis) + rank if axis < 0 else as_int(axis)
    rank = shapes.rank(logits)
    axis = axis % count
    result = _swap_with_last(apply(op_type, _swap_with_last(logits, axis, rank)), axis, rank, name)
    result.set_shape(logits.shape)
    return result


def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, by default the last."""
    return _along("Softmax", logits, either("axis", axis, "dim", dim), name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """The logarithm of `softmax`, finite wherever the logits are."""
    return _along("LogSoftmax", logits, either("axis", axis, "dim", dim), name)
