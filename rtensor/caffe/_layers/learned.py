"""Layers that weigh, shift or normalise their bottom, most of them by parameters."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.dtypes import int32
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import arithmetic, casts, elementary, gathering, logic, products
from rtensor._engine.ops.bias import bias_add
from rtensor._engine.ops.dependencies import stop_gradient
from rtensor._engine.ops.normalization import moments
from rtensor._engine.ops.reductions import reduce_mean
from rtensor.caffe._axes import along, canonical_axis, count, rank_of, reshape, shape_of, size_in_run, stored_axis
from rtensor.caffe._errors import require, show
from rtensor.caffe._segment import layer_type
from rtensor.caffe._site import Site
from rtensor.caffe.proto import caffe_pb2


def with_bias(layer: Site, x: Tensor, settings: Any) -> Tensor:
    """`x`, plus a parameter along its last stored axis if the settings ask for one."""
    return bias_add(x, layer.parameter([settings.num_output], settings.bias_filler)) if settings.bias_term else x


def _filler_or(settings: Any, value: float) -> Any:
    return settings.filler if settings.HasField("filler") else caffe_pb2.FillerParameter(value=value)


@layer_type("InnerProduct")
def inner_product(layer: Site, x: Tensor) -> Tensor:
    settings, shape = layer.definition.inner_product_param, shape_of(x)
    axis, outputs = canonical_axis(x, settings.axis), settings.num_output
    require(outputs, "It needs a positive num_output.")
    inputs = count(shape[axis:])
    if settings.transpose:
        weights = layer.parameter((inputs, outputs), settings.weight_filler)
    else:
        weights = layer.parameter((outputs, inputs), settings.weight_filler, order=(1, 0))
    rows = products.matmul(reshape(x, (count(shape[:axis]), inputs)), weights)
    return reshape(with_bias(layer, rows, settings), (*shape[:axis], outputs))


@layer_type("Embed", labels=[0])
def embed(layer: Site, x: Tensor) -> Tensor:
    settings, shape = layer.definition.embed_param, shape_of(x)
    table = layer.parameter((settings.input_dim, settings.num_output), settings.weight_filler)
    rows = gathering.gather(table, casts.cast(reshape(x, [count(shape)]), int32))
    return reshape(with_bias(layer, rows, settings), (*shape, settings.num_output))


@layer_type("Parameter")
def parameter(layer: Site) -> Tensor:
    return layer.parameter(layer.definition.parameter_param.shape.dim)


@layer_type("PReLU")
def prelu(layer: Site, x: Tensor) -> Tensor:
    settings = layer.definition.prelu_param
    channels = shape_of(x)[canonical_axis(x, 1)]
    slopes = layer.parameter([] if settings.channel_shared else [channels], _filler_or(settings, 0.25))
    return logic.where_v2(x > 0, x, x * along(x, 1, slopes))


def _spanned(x: Tensor, settings: Any) -> tuple[int, ...]:
    """The shape of the parameter of a Scale or a Bias."""
    rest = shape_of(x)[canonical_axis(x, settings.axis) :] if settings.num_axes else ()
    fits = -1 <= settings.num_axes <= len(rest)
    require(fits, f"The bottom {show(shape_of(x))} has no {settings.num_axes} axes from axis {settings.axis} on.")
    return rest if settings.num_axes == -1 else rest[: settings.num_axes]


@layer_type("Bias")
def bias(layer: Site, x: Tensor, offsets: Tensor | None = None) -> Any:
    settings = layer.definition.bias_param
    if offsets is None:
        offsets = layer.parameter(_spanned(x, settings), settings.filler)
    return x + along(x, settings.axis, offsets)


@layer_type("Scale")
def scale(layer: Site, x: Tensor, factors: Tensor | None = None) -> Any:
    settings = layer.definition.scale_param
    if factors is None:
        factors = layer.parameter(_spanned(x, settings), _filler_or(settings, 1))
    scaled = x * along(x, settings.axis, factors)
    if not settings.bias_term:
        return scaled
    return scaled + along(x, settings.axis, layer.parameter(shape_of(factors), settings.bias_filler))


@layer_type("BatchNorm")
def batch_norm(layer: Site, x: Tensor) -> Any:
    """The parameters are decaying sums of means and of unbiased variances, and the count that divides both."""
    settings, shape = layer.definition.batch_norm_param, shape_of(x)
    if len(shape) == 1:
        return reshape(batch_norm(layer, reshape(x, (*shape, 1))), shape)
    channels = shape[canonical_axis(x, 1)]
    means, variances, total = (stop_gradient(layer.parameter([size])) for size in (channels, channels, 1))
    if settings.use_global_stats if settings.HasField("use_global_stats") else not layer.is_training:
        share = logic.where_v2(logic.equal(total, 0), 0.0, 1 / total)
        mean, variance = means * share, variances * share
    else:
        others = [axis for axis in range(len(shape)) if axis != 1]
        stored, size = [stored_axis(x, axis) for axis in others], size_in_run(x, others)
        mean = reduce_mean(x, stored)
        variance = reduce_mean(arithmetic.squared_difference(x, along(x, 1, stop_gradient(mean))), stored)
        unbiased = variance * (size / arithmetic.maximum(size - 1, 1))
        for index, (old, new) in enumerate([(means, mean), (variances, unbiased), (total, 1)]):
            layer.update(index, old * settings.moving_average_fraction + new)
    return (x - along(x, 1, mean)) * along(x, 1, elementary.rsqrt(variance + settings.eps))


@layer_type("MVN")
def mean_variance_normalization(layer: Site, x: Tensor) -> Any:
    settings = layer.definition.mvn_param
    require(rank_of(x) <= 4, "Its bottom can have at most four axes.")
    x = reshape(x, (*shape_of(x), 1, 1, 1, 1)[:4])
    mean, variance = moments(x, [1, 2, 3] if settings.across_channels else [1, 2], keepdims=True)
    return (x - mean) / (elementary.sqrt(variance) + settings.eps) if settings.normalize_variance else x - mean
