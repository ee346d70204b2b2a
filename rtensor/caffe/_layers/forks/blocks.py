"""The building blocks of SENet, ShuffleNet, MobileNet and self-normalising nets."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import activations, arithmetic, logic, shapes
from rtensor.caffe._axes import (
    along,
    canonical_axis,
    count,
    image_shape,
    move_back,
    move_to_end,
    require_same_shape,
    reshape,
    shape_of,
)
from rtensor.caffe._errors import require, show
from rtensor.caffe._layers.pointwise import dropout_ratio
from rtensor.caffe._layers.windows import convolution
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site


@layer_type("Axpy")
def axpy(layer: Site, factors: Tensor, x: Tensor, y: Tensor) -> Any:
    """A factor for each item and channel, times the second bottom, plus the third."""
    require_same_shape(x, y)
    shape = shape_of(factors)
    require(count(shape[2:]) == 1, f"Its first bottom {show(shape)} must have one number for each item and channel.")
    return along(x, 0, reshape(factors, shape[:2])) * x + y


@layer_type("ShuffleChannel")
def shuffle_channel(layer: Site, x: Tensor) -> Tensor:
    """The first channel of every group, then the second of every group, and so on."""
    groups, channels = layer.definition.shuffle_channel_param.group, shape_of(x)[canonical_axis(x, 1)]
    require(groups and channels % groups == 0, f"{groups} groups must divide {channels} channels.")
    moved = move_to_end(x, 1)
    shuffled = shapes.transpose(shapes.reshape(moved, [-1, groups, channels // groups]), [0, 2, 1])
    return move_back(shapes.reshape(shuffled, [size or -1 for size in moved.shape.as_list()]), x, 1)


@layer_type("ConvolutionDepthwise")
def convolution_by_channel(layer: Site, x: Tensor) -> Any:
    """One filter for each channel, whatever `num_output` and `group` say."""
    settings = layer.definition.convolution_param
    settings.num_output = settings.group = image_shape(x)[1]
    return convolution(layer, x)


@layer_type("DepthwiseConvolution")
def depthwise_convolution(layer: Site, x: Tensor) -> Any:
    """A convolution in which each channel is a group, unless `group` is given."""
    settings = layer.definition.convolution_param
    if not settings.HasField("group"):
        settings.group = shape_of(x)[canonical_axis(x, settings.axis)]
    return convolution(layer, x)


@layer_type("ReLU6")
def relu6(layer: Site, x: Tensor) -> Any:
    slope = layer.definition.relu6_param.negative_slope
    return activations.relu6(x) + slope * arithmetic.minimum(x, 0) if slope else activations.relu6(x)


@layer_type("SeLu")
def selu(layer: Site, x: Tensor) -> Any:
    settings = layer.definition.selu_param
    return getattr(settings, "lambda") * logic.where_v2(x > 0, x, settings.alpha * activations.elu(x))


@layer_type("SeLuDropout")
def selu_dropout(layer: Site, x: Tensor) -> Any:
    """A dropped value becomes `alpha`. A shift and a scale then restore a mean of 0 and a variance of 1."""
    settings = layer.definition.selu_dropout_param
    ratio, alpha = dropout_ratio(settings), settings.alpha
    if not layer.is_training:
        return x
    variance = (1 - ratio) * (1 + ratio * alpha**2)
    return (logic.where_v2(layer.noise(x) >= ratio, x, alpha) - ratio * alpha) * variance**-0.5
