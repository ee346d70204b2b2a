"""Layers that sum up, rank or judge scores."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, constants, elementary, gathering, joining, logic, shapes
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.ordering import top_k
from rtensor._engine.ops.reductions import reduce_mean, reduce_sum
from rtensor._engine.ops.softmax import softmax
from rtensor.caffe._axes import agree, canonical_axis, count, move_back, move_to_end, rank_of, reshape, shape_of
from rtensor.caffe._errors import require, show
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


def scores_and_labels(x: Tensor, labels: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """A row of scores for each prediction, with the classes on `axis` of `x`, and an integer label for each row."""
    scores = shapes.reshape(move_to_end(x, axis), [-1, shape_of(x)[axis]])
    rows, given = shape_of(scores)[0], count(shape_of(labels))
    require(agree([rows], [given]), f"The scores {show(shape_of(x))} need {rows} labels, not {show(shape_of(labels))}.")
    return scores, casts.cast(reshape(labels, [given]), int32)


def is_counted(labels: Tensor, settings: Any) -> Tensor:
    if settings.HasField("ignore_label"):
        return logic.not_equal(labels, settings.ignore_label)
    return constants.fill(shapes.shape(labels), True)


def as_items(x: Tensor) -> Tensor:
    """A row for each item of the batch."""
    return reshape(x, (shape_of(x)[canonical_axis(x, 0)], count(shape_of(x)[1:])))


@layer_type("Softmax")
def probabilities(layer: Site, x: Tensor) -> Tensor:
    axis = layer.definition.softmax_param.axis
    return move_back(softmax(move_to_end(x, axis)), x, axis)


@layer_type("Reduction")
def reduction(layer: Site, x: Tensor) -> Any:
    """Over all axes from `axis` on."""
    settings, shape = layer.definition.reduction_param, shape_of(x)
    axis, operation = canonical_axis(x, settings.axis), settings.operation
    rows = reshape(x, (count(shape[:axis]), count(shape[axis:])))
    terms = elementary.abs(rows) if operation == settings.ASUM else rows * rows if operation == settings.SUMSQ else rows
    return reshape((reduce_mean if operation == settings.MEAN else reduce_sum)(terms, 1), shape[:axis]) * settings.coeff


def _largest(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The positions and the values of the largest along the last axis. Of equal values, the last comes first."""
    size = x.shape.as_list()[-1] or 0
    require(1 <= k <= size, f"Its top_k must be from 1 to {size}, not {k}.")
    values, positions = top_k(shapes.reverse(stop_gradient(x), [-1]), k)
    return casts.cast(size - 1 - positions, float32), values


@layer_type("ArgMax")
def arg_max(layer: Site, x: Tensor) -> Tensor:
    """The positions of the `top_k` largest values of each item, or along `axis`.

    With `out_max_val` the values follow in a second channel, or, along an axis, take the place of the positions.
    """
    settings = layer.definition.argmax_param
    if settings.HasField("axis"):
        positions, values = _largest(move_to_end(x, settings.axis), settings.top_k)
        return move_back(values if settings.out_max_val else positions, x, settings.axis)
    channels = _largest(as_items(x), settings.top_k)[: 1 + settings.out_max_val]
    return reshape(
        joining.concat(channels, 1), (shape_of(x)[0], len(channels), settings.top_k, *[1] * (rank_of(x) - 3))
    )


@layer_type("Accuracy")
def accuracy(layer: Site, x: Tensor, labels: Tensor) -> list[Any]:
    """The share of labels that are among the `top_k` scores; and, in a second top, that share for each class."""
    settings = layer.definition.accuracy_param
    scores, labels = scores_and_labels(stop_gradient(x), labels, settings.axis)
    classes = shape_of(scores)[1]
    require(settings.top_k <= classes, f"Its top_k is {settings.top_k}, but there are {classes} classes.")
    counted = casts.cast(is_counted(labels, settings), float32)
    members = gathering.one_hot(labels, classes) * counted[:, None]
    own = reduce_sum(logic.where_v2(members > 0, scores, 0.0), 1, keepdims=True)
    is_ahead = (scores > own) | (logic.equal(scores, own) & (constants.range(classes) > labels[:, None]))
    is_hit = reduce_sum(casts.cast(is_ahead, float32), 1, keepdims=True) < settings.top_k
    hits = reduce_sum(members * casts.cast(is_hit, float32), 0)
    return [reduce_sum(hits) / reduce_sum(counted), hits / arithmetic.maximum(reduce_sum(members, 0), 1)]
