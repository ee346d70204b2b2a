"""The layers whose top counts towards the loss by default."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import activations, arithmetic, casts, elementary, gathering, logic, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.cross_entropy import (
    sigmoid_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
)
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.softmax import log_softmax, softmax
from rtensor.caffe import _files
from rtensor.caffe._axes import agree, canonical_axis, count, move_back, move_to_end, reshape, shape_of, size_in_run
from rtensor.caffe._errors import require, show
from rtensor.caffe._layers.scoring import as_items, is_counted, probabilities, scores_and_labels
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.caffe.proto import caffe_pb2

#: Caffe takes the logarithm of no probability below the smallest float.
_LARGEST_SURPRISE = -math.log(np.finfo(np.float32).tiny)


def _normalized(losses: Tensor, counted: Tensor, batch: Tensor | float, settings: Any, default: int) -> Any:
    mode = settings.normalization if settings.HasField("normalization") else default
    if settings.HasField("normalize") and not settings.HasField("normalization"):
        mode = settings.VALID if settings.normalize else settings.BATCH_SIZE
    divisors = {
        settings.FULL: casts.cast(shapes.size(losses), float32),
        settings.VALID: reduce_sum(casts.cast(counted, float32)),
        settings.BATCH_SIZE: batch,
        settings.NONE: 1.0,
    }
    return reduce_sum(logic.where_v2(counted, losses, 0.0)) / arithmetic.maximum(divisors[mode], 1)


def _valued_as(value: Tensor, x: Tensor) -> Any:
    """`value`, with the gradient of `x`."""
    return stop_gradient(value) + (x - stop_gradient(x))


def _paired(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Two bottoms that have as many items, and as many numbers in each, in one shape."""
    fits = agree(shape_of(as_items(x)), shape_of(as_items(y)))
    require(fits, f"Its bottoms {show(shape_of(x))} and {show(shape_of(y))} differ in their items or in their size.")
    return x, reshape(y, shape_of(x))


def _is_label(x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The scores of each item in a row, and a row with 1 at its label. A label that is no class fails the run."""
    scores, labels = scores_and_labels(as_items(x), labels, 1)
    classes = shape_of(scores)[1]
    return scores, gathering.one_hot(gathering.gather(np.arange(classes), labels), classes)


@layer_type("SoftmaxWithLoss", labels=[1])
def softmax_with_loss(layer: Site, x: Tensor, labels: Tensor) -> list[Any]:
    """The cross-entropy of the softmax, which SegNet can weigh by class; and, in a second top, the probabilities."""
    settings, axis = layer.definition.loss_param, canonical_axis(x, layer.definition.softmax_param.axis)
    scores, labels = scores_and_labels(x, labels, axis)
    counted = is_counted(labels, settings)
    labels = logic.where_v2(counted, labels, 0)
    losses = sparse_softmax_cross_entropy_with_logits(labels=labels, logits=scores)
    losses = _valued_as(arithmetic.minimum(losses, _LARGEST_SURPRISE), losses)
    if settings.weight_by_label_freqs:
        weights, classes = np.array(settings.class_weighting, np.float32), shape_of(x)[axis]
        require(len(weights) == classes, f"It needs a class_weighting for each of {classes} classes.")
        losses *= gathering.gather(weights, labels)
    loss = _normalized(losses, counted, size_in_run(x, range(axis)), settings, settings.VALID)
    return [loss, stop_gradient(probabilities(layer, x))] if layer.top_count > 1 else [loss]


@layer_type("InfogainLoss", labels=[1, 2])
def infogain(layer: Site, x: Tensor, labels: Tensor, gains: Tensor | None = None) -> list[Any]:
    """As SoftmaxWithLoss, but a label picks a row of weights for the classes, from a third bottom or from `source`."""
    own, settings = layer.definition.infogain_loss_param, layer.definition.loss_param
    axis = canonical_axis(x, own.axis)
    classes, (scores, labels) = shape_of(x)[axis], scores_and_labels(x, labels, axis)
    if gains is None:
        require(own.source, "It needs a third bottom, or a source.")
        gains = convert(_files.blob_values(_files.read_binary(caffe_pb2.BlobProto, own.source)).ravel())
    require(count(shape_of(gains)) in (classes**2, -1), f"Its matrix must have {classes} by {classes} numbers.")
    counted = is_counted(labels, settings)
    rows = gathering.gather(reshape(stop_gradient(gains), (classes, classes)), logic.where_v2(counted, labels, 0))
    logs = log_softmax(scores)
    losses = -reduce_sum(rows * _valued_as(arithmetic.maximum(logs, math.log(1e-20)), logs), 1)
    loss = _normalized(losses, counted, size_in_run(x, range(axis)), settings, settings.VALID)
    return [loss, stop_gradient(move_back(softmax(move_to_end(x, axis)), x, axis))] if layer.top_count > 1 else [loss]


@layer_type("SigmoidCrossEntropyLoss", labels=[1])
def sigmoid_cross_entropy(layer: Site, x: Tensor, targets: Tensor) -> Any:
    settings, (x, targets) = layer.definition.loss_param, _paired(x, stop_gradient(targets))
    losses = sigmoid_cross_entropy_with_logits(labels=targets, logits=x)
    counted = is_counted(casts.cast(targets, int32), settings)
    return _normalized(losses, counted, size_in_run(x, [0]), settings, settings.BATCH_SIZE)


@layer_type("EuclideanLoss")
def euclidean(layer: Site, x: Tensor, y: Tensor) -> Any:
    return reduce_sum(arithmetic.squared_difference(*_paired(x, y))) / (2 * size_in_run(x, [0]))


@layer_type("HingeLoss", labels=[1])
def hinge(layer: Site, x: Tensor, labels: Tensor) -> Any:
    settings, (scores, is_label) = layer.definition.hinge_loss_param, _is_label(x, labels)
    margins = activations.relu(1 + scores * (1 - 2 * is_label))
    return reduce_sum(margins if settings.norm == settings.L1 else margins * margins) / size_in_run(x, [0])


@layer_type("MultinomialLogisticLoss", labels=[1])
def multinomial_logistic(layer: Site, x: Tensor, labels: Tensor) -> Any:
    rows, is_label = _is_label(x, labels)
    chosen = reduce_sum(rows * is_label, 1)
    return -reduce_sum(elementary.log(_valued_as(arithmetic.maximum(chosen, 1e-20), chosen))) / size_in_run(x, [0])


@layer_type("ContrastiveLoss", labels=[2])
def contrastive(layer: Site, x: Tensor, y: Tensor, is_similar: Tensor) -> Any:
    settings = layer.definition.contrastive_loss_param
    squares = reduce_sum(as_items(arithmetic.squared_difference(*_paired(x, y))), 1)
    if settings.legacy_version:
        apart = activations.relu(settings.margin - squares)
    else:  # Caffe's gradient divides by the distance plus 1e-4, and so is finite for equal items
        distances = stop_gradient(elementary.sqrt(squares))
        apart = activations.relu(settings.margin - _valued_as(distances, squares / (2 * (distances + 1e-4)))) ** 2
    is_near = logic.not_equal(casts.cast(reshape(is_similar, shape_of(squares)), int32), 0)
    return reduce_sum(logic.where_v2(is_near, squares, apart)) / (2 * size_in_run(x, [0]))
