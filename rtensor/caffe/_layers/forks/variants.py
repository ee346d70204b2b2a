"""Caffe's own layers, with the settings that forks gave them. Each takes the place of the function that it extends."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import gathering, logic
from rtensor._engine.ops.cross_entropy import sparse_softmax_cross_entropy_with_logits
from rtensor.caffe._axes import canonical_axis, shape_of, size_in_run
from rtensor.caffe._errors import require
from rtensor.caffe._layers import losses, pointwise
from rtensor.caffe._layers.scoring import is_counted, scores_and_labels
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


@layer_type("Dropout")
def dropout(layer: Site, x: Tensor) -> Any:
    """Bayesian SegNet also drops values in the test phase, and Faster R-CNN can scale there instead of in training."""
    settings = layer.definition.dropout_param
    layer.is_training |= settings.sample_weights_test
    y = pointwise.dropout(layer, x)
    return y if settings.scale_train else y * (1 - settings.dropout_ratio)


@layer_type("SoftmaxWithLoss", labels=[1])
def softmax_with_loss(layer: Site, x: Tensor, labels: Tensor) -> list[Any]:
    """The cross-entropy of the softmax, which SegNet can weigh by class; and, in a second top, the probabilities."""
    settings, axis = layer.definition.loss_param, canonical_axis(x, layer.definition.softmax_param.axis)
    loss, *others = losses.softmax_with_loss(layer, x, labels)
    if settings.weight_by_label_freqs:
        weights, classes = np.array(settings.class_weighting, np.float32), shape_of(x)[axis]
        require(len(weights) == classes, f"It needs a class_weighting for each of {classes} classes.")
        scores, labels = scores_and_labels(x, labels, axis)
        counted = is_counted(labels, settings)
        labels = logic.where_v2(counted, labels, 0)
        each = sparse_softmax_cross_entropy_with_logits(labels=labels, logits=scores) * gathering.gather(
            weights, labels
        )
        loss = losses._normalized(each, counted, size_in_run(x, range(axis)), settings, settings.VALID)
    return [loss, *others]
