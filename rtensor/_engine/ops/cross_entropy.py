"""Cross entropies."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.dims import Dims, are_compatible, element_count
from rtensor._engine.core.dtypes import FLOAT
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import OpDef, indices, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import control_dependencies, graph_of, name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import (
    arithmetic,
    batch_rules,
    casts,
    constants,
    dependencies,
    elementary,
    joining,
    logic,
    shapes,
    slicing,
)
from rtensor._engine.ops._precision import narrowed, widened
from rtensor._engine.ops.activations import relu
from rtensor._engine.ops.assertions import require
from rtensor._engine.ops.build import apply, convert, either
from rtensor._engine.ops.elementwise import Gradients, sum_to_shape_of
from rtensor._engine.ops.gathering import check_indices
from rtensor._engine.ops.gradient_rules import is_zeros
from rtensor._engine.ops.reductions import reduce_all, reduce_max, reduce_sum
from rtensor._engine.ops.shape_rules import broadcast, known_shape, with_rank
from rtensor._engine.ops.softmax import log_softmax, softmax, softmax_parts, softmax_tensors, through_softmax


def _dense_shapes(logits: Static, labels: Static) -> list[Dims]:
    dims = with_rank(Static(broadcast(logits.dims, labels.dims)), 2, "logits")
    return [dims[:1], dims]


def _dense_entropy(xp: Any, logits: Array, labels: Array) -> list[Any]:
    """Each row's loss, and its derivative by the logits if the labels sum to 1."""
    if logits.shape != labels.shape:
        logits, labels = xp.broadcast_arrays(logits, labels)
    shifted, powers, totals = softmax_parts(xp, logits)
    return [(labels * (xp.log(totals) - shifted)).sum(-1), powers / totals - labels]


def _dense_entropy_in_ops(logits: Tensor, labels: Tensor) -> list[Tensor] | None:
    if logits._dims != labels._dims:
        return None
    shifted, powers, totals = softmax_tensors(logits)
    return [reduce_sum(labels * (elementary.log(totals) - shifted), -1), powers / totals - labels]


def _sparse_shapes(logits: Static, labels: Static) -> list[Dims]:
    (rows, classes), (count,) = with_rank(logits, 2, "logits"), with_rank(labels, 1, "labels")
    if not are_compatible((rows,), (count,)):
        raise Refusal(f"needs one label for each row of logits, but got labels {labels} and logits {logits}")
    if classes == 0:
        raise Refusal(f"needs at least one class, but got logits of shape {logits}")
    rows = count if rows is None else rows
    return [(rows,), (rows, classes)]


def _sparse_entropy(xp: Any, logits: Array, labels: Array) -> list[Any]:
    """Each row's loss, and its derivative by the logits."""
    check_indices(labels, logits.shape[1], "labels")
    shifted, powers, totals = softmax_parts(xp, logits)
    chosen, slopes = (xp.arange(len(labels)), labels), powers / totals
    slopes[chosen] -= 1
    return [xp.log(totals[:, 0]) - shifted[chosen], slopes]


def _sparse_entropy_in_ops(logits: Tensor, labels: Tensor) -> list[Tensor]:
    classes = known_shape(logits)[1]
    labels = apply("_CheckedIndices", labels, classes, name="checked", label="labels")
    narrow = dtypes.int32 if classes <= dtypes.int32.max else dtypes.int64  # int64 would halve the loop's vectors
    label, each = casts.cast(shapes.expand_dims(labels, -1), narrow), np.arange(classes, dtype=narrow._numpy)
    shifted, powers, totals = softmax_tensors(logits)
    # Two loops each compare for themselves, which costs less than storing the answer in between.
    chosen = reduce_max(logic.where_v2(logic.equal(label, each), shifted, -np.inf), -1)
    slopes = powers / totals - logic.where_v2(logic.not_equal(label, each), np.zeros((), logits.dtype._numpy), 1)
    return [shapes.reshape(elementary.log(totals), [-1]) - chosen, slopes]


def _logits_gradient(op: Operation, of_loss: Tensor, of_slopes: Tensor) -> Tensor:
    gradient = shapes.expand_dims(of_loss, -1) * op.outputs[1]
    return gradient if is_zeros(of_slopes) else gradient + through_softmax(of_slopes, softmax(op.inputs[0]))


def _dense_gradient(op: Operation, of_loss: Tensor, of_slopes: Tensor) -> Gradients:
    logits, labels = op.inputs
    of_labels = -shapes.expand_dims(of_loss, -1) * log_softmax(logits)
    return (
        sum_to_shape_of(_logits_gradient(op, of_loss, of_slopes), logits),
        sum_to_shape_of(of_labels if is_zeros(of_slopes) else of_labels - of_slopes, labels),
    )


register(OpDef(
    "SoftmaxCrossEntropyWithLogits", ("features", "labels"), _dense_shapes, _dense_entropy, outputs=("T", "T"),
    dtypes=FLOAT, output_names=("loss", "backprop"), gradient=_dense_gradient, allocates=True,
    batch=batch_rules.EQUAL_RANKS, decompose=_dense_entropy_in_ops,
))  # fmt: skip
register(OpDef(
    "SparseSoftmaxCrossEntropyWithLogits", ("features", indices("labels", "Tlabels")), _sparse_shapes, _sparse_entropy,
    outputs=("T", "T"), dtypes=FLOAT, output_names=("loss", "backprop"),
    gradient=lambda *record: (_logits_gradient(*record), None), allocates=True, batch=batch_rules.ALL_INPUTS,
    decompose=_sparse_entropy_in_ops,
))  # fmt: skip


def _require_keywords(function: str, sentinel: Any, labels: Any, logits: Any) -> None:
    """Early TensorFlow took the logits first, so an argument given by position could be either."""
    if sentinel is not None:
        raise ValueError(f"Only call `{function}` with named arguments (labels=..., logits=..., ...)")
    if labels is None or logits is None:
        raise ValueError(f"`{function}` needs both labels and logits.")


def _as_matrix(x: Tensor) -> Tensor:
    """`x` with all axes but the last merged."""
    rank = shapes.rank(x)
    width = slicing.slice(shapes.shape(x), [arithmetic.subtract(rank, 1)], [1])
    matrix = shapes.reshape(x, joining.concat([[-1], width], 0))
    if x._dims:
        matrix.set_shape((element_count(x._dims[:-1]), x._dims[-1]))
    return matrix


def _move_to_end(x: Tensor, axis: int, rank: Tensor) -> Tensor:
    index = axis if axis >= 0 else rank + axis
    return shapes.transpose(x, joining.concat([constants.range(index), constants.range(index + 1, rank), [index]], 0))


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    """`-sum(labels * log_softmax(logits))` along `axis`, by default the last, where the labels must sum to 1."""
    axis = either("axis", axis, "dim", dim)
    axis = -1 if axis is None else as_int(axis)
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits, labels = convert(logits, name="logits"), convert(labels, name="labels")
        scores = widened(logits)
        labels = casts.cast(labels, scores.dtype)
        rank = shapes.rank(scores)
        if axis != -1:
            scores, labels = _move_to_end(scores, axis, rank), _move_to_end(labels, axis, rank)
        shape = shapes.shape(scores)
        loss = apply("SoftmaxCrossEntropyWithLogits", _as_matrix(scores), _as_matrix(labels), name=scope)
        loss = shapes.reshape(loss, slicing.slice(shape, [0], [arithmetic.subtract(rank, 1)]))
        loss.set_shape(scores.shape[:-1])
        return narrowed(loss, logits)


def softmax_cross_entropy_with_logits(
    _sentinel: None = None,
    labels: Any = None,
    logits: Any = None,
    dim: Any = -1,
    name: str | None = None,
    axis: Any = None,
) -> Tensor:
    """Like `softmax_cross_entropy_with_logits_v2`, but no gradient reaches the labels."""
    _require_keywords("softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    axis = either("axis", axis, "dim", None if dim == -1 else dim)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = dependencies.stop_gradient(labels, "labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(labels, logits, axis, scope)


def _one_label_a_row(labels: Tensor, logits: Tensor) -> Operation:
    """An op that checks the shapes in each run, since flattening both would hide a transposition."""
    found, expected = shapes.shape(labels), shapes.shape(logits)[:-1]
    graph_of([labels]).unique_name("assert_equal")  # TensorFlow uses up this name
    with name_scope("assert_equal"):
        report = ["There must be one label for each row of logits.", "Labels:", found, "Rows of logits:", expected]
        return require(reduce_all(logic.equal(found, expected)), report, summarize=3)


def sparse_softmax_cross_entropy_with_logits(
    _sentinel: None = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """`-log_softmax(logits)` at each label, which is an index along the last axis."""
    _require_keywords("sparse_softmax_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert(labels), convert(logits)
        scores, shape = widened(logits), shapes.shape(labels)
        if logits._dims == () or not labels.shape.is_compatible_with(logits.shape[:-1]):
            raise ValueError(
                f"The labels must have the shape of the logits without the last axis, but labels are {labels.shape} "
                f"and logits {logits.shape}. For one-hot labels, use softmax_cross_entropy_with_logits_v2."
            )
        if logits.shape.ndims == 2:
            return narrowed(apply("SparseSoftmaxCrossEntropyWithLogits", scores, labels, name=name), logits)
        is_settled = labels.shape.is_fully_defined() and logits.shape[:-1].is_fully_defined()
        with control_dependencies([] if is_settled else [_one_label_a_row(labels, logits)]):
            classes = shapes.shape(logits)[shapes.rank(logits) - 1]
            rows = shapes.reshape(scores, [-1, classes])
            loss = apply("SparseSoftmaxCrossEntropyWithLogits", rows, shapes.reshape(labels, [-1]), name=name)
            loss = shapes.reshape(loss, shape)
            loss.set_shape(labels.shape)
            return narrowed(loss, logits)


def _of_one_shape(logits: Any, labels: Any) -> tuple[Tensor, Tensor]:
    logits, labels = convert(logits, name="logits"), convert(labels, name="labels")
    if not logits.shape.is_compatible_with(labels.shape):
        raise ValueError(f"logits and labels must have the same shape ({logits.shape} vs {labels.shape})")
    return logits, labels


def sigmoid_cross_entropy_with_logits(
    _sentinel: None = None, labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The logistic loss of each element, `log(1 + exp(logits)) - logits * labels`, without overflow."""
    _require_keywords("sigmoid_cross_entropy_with_logits", _sentinel, labels, logits)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _of_one_shape(logits, labels)
        zeros = constants.zeros_like(logits)
        is_positive = logits >= zeros  # unlike relu and abs, choosing by one condition has the right slope at 0
        ramp, falling = logic.where(is_positive, logits, zeros), logic.where(is_positive, -logits, logits)
        return arithmetic.add(ramp - logits * labels, elementary.log1p(elementary.exp(falling)), scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, pos_weight: Any = None, name: str | None = None, targets: Any = None
) -> Tensor:
    """The logistic loss, with the part that positive labels give multiplied by `pos_weight`."""
    labels = either("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        logits, labels = _of_one_shape(logits, labels)
        weight = 1 + (pos_weight - 1) * labels
        linear = (1 - labels) * logits
        surprise = elementary.log1p(elementary.exp(-elementary.abs(logits))) + relu(-logits)
        return arithmetic.add(linear, weight * surprise, scope)
