"""Layers that treat each element by itself."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import activations, arithmetic, casts, elementary, logic
from rtensor.caffe._axes import require_same_shape
from rtensor.caffe._errors import require
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


@layer_type("ReLU")
def relu(layer: Site, x: Tensor) -> Tensor:
    slope = layer.definition.relu_param.negative_slope
    return activations.leaky_relu(x, slope) if slope else activations.relu(x)


@layer_type("ELU")
def elu(layer: Site, x: Tensor) -> Tensor:
    return logic.where_v2(x > 0, x, layer.definition.elu_param.alpha * activations.elu(x))


@layer_type("Sigmoid")
def sigmoid(layer: Site, x: Tensor) -> Tensor:
    return elementary.sigmoid(x)


@layer_type("Swish")
def swish(layer: Site, x: Tensor) -> Any:
    return x * elementary.sigmoid(layer.definition.swish_param.beta * x)


@layer_type("Clip")
def clip(layer: Site, x: Tensor) -> Tensor:
    settings = layer.definition.clip_param
    require(settings.HasField("min") and settings.HasField("max"), "It needs a min and a max.")
    return arithmetic.maximum(arithmetic.minimum(x, settings.max), settings.min)


@layer_type("TanH")
def tanh(layer: Site, x: Tensor) -> Tensor:
    return elementary.tanh(x)


@layer_type("AbsVal")
def absolute_value(layer: Site, x: Tensor) -> Tensor:
    return elementary.abs(x)


@layer_type("BNLL")
def binomial_log_likelihood(layer: Site, x: Tensor) -> Tensor:
    return activations.softplus(x)


@layer_type("Threshold")
def threshold(layer: Site, x: Tensor) -> Tensor:
    return casts.cast(x > layer.definition.threshold_param.threshold, float32)


@layer_type("Power")
def power(layer: Site, x: Tensor) -> Any:
    settings = layer.definition.power_param
    if settings.power == 0:
        return x * 0 + 1
    base = settings.scale * x + settings.shift
    return base if settings.power == 1 else base**settings.power


def _log_of_base(settings: Any) -> float:
    require(settings.base == -1 or 0 < settings.base != 1, "Its base must be positive and not 1, or -1 for e.")
    return 1 if settings.base == -1 else math.log(settings.base)


@layer_type("Exp")
def exponential(layer: Site, x: Tensor) -> Tensor:
    settings = layer.definition.exp_param
    return elementary.exp((settings.scale * x + settings.shift) * _log_of_base(settings))


@layer_type("Log")
def logarithm(layer: Site, x: Tensor) -> Any:
    settings = layer.definition.log_param
    return elementary.log(settings.scale * x + settings.shift) / _log_of_base(settings)


def dropout_ratio(settings: Any) -> float:
    ratio = float(settings.dropout_ratio)
    require(0 <= ratio < 1, f"Its dropout_ratio must be from 0 to below 1, not {ratio:g}.")
    return ratio


@layer_type("Dropout")
def dropout(layer: Site, x: Tensor) -> Any:
    """Bayesian SegNet also drops values in the test phase, and Faster R-CNN can scale there instead of in training."""
    settings = layer.definition.dropout_param
    ratio = dropout_ratio(settings)
    if not (layer.is_training or settings.sample_weights_test):
        return x if settings.scale_train else x * (1 - ratio)
    mask = casts.cast(layer.noise(x) >= ratio, float32)
    return x * (mask / (1 - ratio) if settings.scale_train else mask)


@layer_type("Eltwise")
def eltwise(layer: Site, first: Tensor, second: Tensor, *others: Tensor) -> Any:
    settings, terms = layer.definition.eltwise_param, [first, second, *others]
    require_same_shape(*terms)
    require(len(settings.coeff) in (0, len(terms)), "It needs one coeff for each bottom, or none.")
    if settings.operation == settings.MAX:  # in this order, ties send the gradient where Caffe does
        return functools.reduce(arithmetic.maximum, [second, first, *others])
    if settings.operation == settings.PROD:
        require(not settings.coeff, "Only a sum takes coeff.")
        return functools.reduce(operator.mul, terms)
    return functools.reduce(operator.add, map(operator.mul, terms, settings.coeff) if settings.coeff else terms)
