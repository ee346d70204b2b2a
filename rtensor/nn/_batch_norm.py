"""Batch normalisation of images as one op."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.autodiff.gradients import gradients
from rtensor._engine.autodiff.overrides import none_as_constant
from rtensor._engine.autodiff.tape import GradientTape
from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.opdef import CONSTANT, Input, OpDef, OtherName, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import batch_rules, casts, constants, dependencies, elementary, shapes
from rtensor._engine.ops.arithmetic import maximum
from rtensor._engine.ops.build import convert, create
from rtensor._engine.ops.elementwise import Gradients
from rtensor._engine.ops.gradient_rules import is_zeros
from rtensor._engine.ops.reductions import reduce_sum
from rtensor._engine.ops.shape_rules import known_shape, merged, with_rank, with_size
from rtensor._engine.ops.windows import image_axes

_LEAST_EPSILON = 1.001e-5
_RESULTS = ("y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3")
_OLDER_SLOPES = ("x_backprop", "scale_backprop", "offset_backprop", "reserve_space_3", "reserve_space_4")
_ATTRS = {"epsilon": attr.float(1e-4), "data_format": attr.string("NHWC"), "is_training": attr.bool(True)}


def _shapes(x: Static, vectors: dict[str, Static], data_format: str) -> tuple[Dims, Dims]:
    """The shape of the images, and that of a vector with an entry for each channel."""
    dims, channel = with_rank(x, 4, "x"), image_axes(data_format)[3]
    vector = merged((dims[channel],), *(with_rank(item, 1, label) for label, item in vectors.items()))
    return with_size(dims, channel, *vector or ()), vector


def _forward_shapes(
    x: Static, scale: Static, offset: Static, mean: Static, variance: Static, **attrs: Any
) -> list[Dims]:
    moments = {} if attrs["is_training"] else {"mean": mean, "variance": variance}
    images, vector = _shapes(x, {"scale": scale, "offset": offset, **moments}, attrs["data_format"])
    return [images, vector, vector, vector, vector, (0,)]


def _backward_shapes(upstream: Static, x: Static, scale: Static, *saved: Static, **attrs: Any) -> list[Dims]:
    vectors = {"scale": scale, "reserve_space_1": saved[0], "reserve_space_2": saved[1]}
    images, vector = _shapes(Static(merged(upstream.dims, x.dims)), vectors, attrs["data_format"])
    spare = (0,) if attrs["is_training"] else vector
    return [images, vector, vector, spare, spare]


def _rows(x: Array, dtype: Any, data_format: str) -> Array:
    """A row of channels for each pixel."""
    images = x.transpose(image_axes(data_format))
    return images.reshape(math.prod(images.shape[:3]), images.shape[3]).astype(dtype, copy=False)


def _images(xp: Any, rows: Array, like: Array, data_format: str) -> Any:
    axes = image_axes(data_format)
    return xp.ascontiguousarray(xp.moveaxis(rows.reshape(like.transpose(axes).shape), 3, axes[3]), like.dtype)


def _column_sums(rows: Array) -> Any:
    """NumPy adds rows one after another, which in float32 loses digits."""
    return rows.sum(0, "float64").astype(rows.dtype)


class _Channels(NamedTuple):
    """How the formulas below go between images and vectors with an entry for each channel, on arrays or tensors."""

    #: The elements in each channel.
    count: Any
    total: Callable[[Any], Any]
    rsqrt: Callable[[Any], Any] = elementary.rsqrt
    #: From a vector to what broadcasts against the images.
    spread: Callable[[Any], Any] = lambda vector: vector

    @classmethod
    def of_rows(cls, rows: Array) -> _Channels:
        return cls(len(rows), _column_sums, lambda x: 1 / np.sqrt(x))

    @classmethod
    def of_images(cls, images: Tensor, data_format: str) -> _Channels:
        *axes, channel = image_axes(data_format)
        return cls(
            math.prod(known_shape(images)[axis] for axis in axes),
            functools.partial(reduce_sum, axis=axes),
            spread=functools.partial(shapes.reshape, shape=[-1] + [1] * (3 - channel)),
        )


def _centre(channels: _Channels, x: Any, mean: Any, variance: Any, is_training: bool) -> tuple[Any, Any, Any]:
    """The images less the mean, the mean, and the variance. In training, those are the images' own."""
    mean = channels.total(x) / channels.count if is_training else mean
    centred = x - channels.spread(mean)
    return centred, mean, channels.total(centred * centred) / channels.count if is_training else variance


def _forward(channels: _Channels, x: Any, scale: Any, offset: Any, *moments: Any, **attrs: Any) -> list[Any]:
    """The op's outputs, but for the last, which is empty."""
    result, mean, variance = _centre(channels, x, moments[0], moments[1], attrs["is_training"])
    unbiased = variance * (channels.count / max(channels.count - 1, 1)) if attrs["is_training"] else variance
    result *= channels.spread(scale * channels.rsqrt(variance + attrs["epsilon"]))
    result += channels.spread(offset)
    return [result, mean, unbiased, mean, variance]


def _backward(channels: _Channels, upstream: Any, centred: Any, scale: Any, variance: Any, **attrs: Any) -> list[Any]:
    """The gradients of the input, the scale and the offset."""
    count, total, rsqrt, spread = channels
    inverse = rsqrt(variance + attrs["epsilon"])
    of_scale, of_offset = total(upstream * centred) * inverse, total(upstream)
    if attrs["is_training"]:
        upstream = upstream - spread(of_offset / count) - centred * spread(of_scale * inverse / count)
    return [upstream * spread(scale * inverse), of_scale, of_offset]


def _normalize(xp: Any, x: Array, scale: Array, *vectors: Array, **attrs: Any) -> list[Any]:
    rows = _rows(x, scale.dtype, attrs["data_format"])
    result, *moments = _forward(_Channels.of_rows(rows), rows, scale, *vectors, **attrs)
    return [_images(xp, result, x, attrs["data_format"]), *moments, xp.empty(0, scale.dtype)]


def _normalize_in_ops(x: Tensor, scale: Tensor, *vectors: Tensor, **attrs: Any) -> list[Tensor] | None:
    if x.dtype is not scale.dtype:
        return None
    outputs = _forward(_Channels.of_images(x, attrs["data_format"]), x, scale, *vectors, **attrs)
    return [*outputs, constants.constant([], x.dtype)]


def _back(
    xp: Any, upstream: Array, x: Array, scale: Array, mean: Array, variance: Array, _: Array, **attrs: Any
) -> Any:
    upstream, rows = (_rows(images, scale.dtype, attrs["data_format"]) for images in (upstream, x))
    variance = variance if len(rows) else xp.ones_like(variance)  # that of no rows is NaN, and must not spread
    of_x, *others = _backward(_Channels.of_rows(rows), upstream, rows - mean, scale, variance, **attrs)
    spare = mean[:0] if attrs["is_training"] else mean
    return [_images(xp, of_x, x, attrs["data_format"]), *others, spare, spare]


def _back_in_ops(
    upstream: Tensor, x: Tensor, scale: Tensor, mean: Tensor, variance: Tensor, _: Tensor, **attrs: Any
) -> list[Tensor] | None:
    if x.dtype is not scale.dtype:
        return None
    channels = _Channels.of_images(x, attrs["data_format"])
    spare = constants.constant([], x.dtype) if attrs["is_training"] else mean
    return [*_backward(channels, upstream, x - channels.spread(mean), scale, variance, **attrs), spare, spare]


def _forward_gradient(op: Operation, upstream: Tensor, of_mean: Tensor, of_variance: Tensor, *_: Tensor) -> Gradients:
    attrs, scale = op._definition.settings(op._attrs), op.inputs[1]
    used = op.outputs[3:5] if attrs["is_training"] else op.inputs[3:5]  # TensorFlow saves them only in training
    slopes = create("FusedBatchNormGradV3", upstream, *op.inputs[:2], *used, op.outputs[5], **attrs).outputs
    of_x, of_scale, of_offset = slopes[:3]
    if not attrs["is_training"]:
        inverse = (used[1] + attrs["epsilon"]) ** -0.5
        return *slopes[:3], of_mean - of_offset * scale * inverse, of_variance - of_scale * scale * inverse**2 / 2
    if not (is_zeros(of_mean) and is_zeros(of_variance)):
        of_x += _through_moments(op.inputs[0], op.outputs[1], of_mean, of_variance, attrs["data_format"])
    return of_x, of_scale, of_offset, CONSTANT, CONSTANT


def _through_moments(x: Tensor, mean: Tensor, of_mean: Tensor, of_variance: Tensor, data_format: str) -> Tensor:
    """The gradient of the images, from those of their mean and their unbiased variance."""
    axes, count = image_axes(data_format), casts.cast(shapes.size(x) // shapes.size(mean), mean.dtype)
    centred = casts.cast(shapes.transpose(x, axes), mean.dtype) - mean
    slope = of_mean / count + centred * (2 * of_variance / maximum(count - 1, 1))
    return casts.cast(shapes.transpose(slope, np.argsort(axes)), x.dtype)


def _backward_gradient(op: Operation, *upstream: Tensor) -> Gradients:
    """Write the op out in others, and differentiate those. In training, that takes the moments from `x` again."""
    attrs = op._definition.settings(op._attrs)
    axes, total = image_axes(attrs["data_format"]), functools.partial(reduce_sum, axis=(0, 1, 2))
    sources = [dependencies.identity(x) for x in op.inputs[:5]]
    scale, mean, variance = sources[2:]
    with GradientTape() as tape:
        tape.watch(sources)
        dy, x, of_dx = (casts.cast(shapes.transpose(each, axes), mean.dtype) for each in (*sources[:2], upstream[0]))
        channels = _Channels(casts.cast(shapes.size(x) // shapes.size(mean), mean.dtype), total)
        centred, _, variance = _centre(channels, x, mean, variance, attrs["is_training"])
        slopes = _backward(channels, dy, centred, scale, variance, **attrs)
    differentiate = tape.gradient if executing_eagerly() else gradients
    return *none_as_constant(differentiate(slopes, sources, [of_dx, *upstream[1:3]])), CONSTANT


register(OpDef(
    "FusedBatchNormV3", ("x", *(Input(name, "U") for name in ("scale", "offset", "mean", "variance"))), _forward_shapes,
    _normalize, outputs=("T", *"UUUUU"), dtypes=dtypes.FLOAT, attrs=_ATTRS,
    output_names=_RESULTS,
    gradient=_forward_gradient, batch=batch_rules.first_input(lambda op: not op._attrs["is_training"]),
    other_names=tuple(OtherName(f"FusedBatchNorm{v}", output_names=_RESULTS[:5]) for v in ("", "V2")),
    decompose=_normalize_in_ops,
))  # fmt: skip
register(OpDef(
    "FusedBatchNormGradV3",
    ("y_backprop", "x", Input("scale", "U"), *(Input(f"reserve_space_{number}", "U") for number in (1, 2, 3))),
    _backward_shapes, _back, outputs=("T", *"UUUU"), dtypes=dtypes.FLOAT, attrs=_ATTRS,
    output_names=("x_backprop", "scale_backprop", "offset_backprop", "reserve_space_4", "reserve_space_5"),
    gradient=_backward_gradient, decompose=_back_in_ops,
    other_names=tuple(
        OtherName(f"FusedBatchNormGrad{v}", output_names=_OLDER_SLOPES, given={"reserve_space_3": 0.0})
        for v in ("", "V2")
    ),
))  # fmt: skip


def _normalize_globally(
    x: Tensor, mean: Tensor, variance: Tensor, offset: Tensor, scale: Tensor, variance_epsilon: float, **attrs: bool
) -> Any:
    factor = scale if attrs["scale_after_normalization"] else 1
    channels = _Channels(None, reduce_sum)
    return _forward(channels, x, factor, offset, mean, variance, epsilon=variance_epsilon, is_training=False)[0]


register(OpDef(
    "BatchNormWithGlobalNormalization", ("t", "m", "v", "beta", "gamma"), dtypes=dtypes.INEXACT,
    attrs={"variance_epsilon": attr.float, "scale_after_normalization": attr.bool}, output_names=("result",),
    decompose=_normalize_globally,
))  # fmt: skip


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalise each channel of a batch of images: in training by its own moments, otherwise by those given.

    It returns the images, the mean, and the variance, which in training is the unbiased one.
    """
    x, scale, offset = convert(x, name="input"), convert(scale, name="scale"), convert(offset, name="offset")
    if any((moment is None) != bool(is_training) for moment in (mean, variance)):
        raise ValueError("fused_batch_norm takes `mean` and `variance` if is_training is False, and only then.")
    if is_training:
        mean, variance = constants.constant([], scale.dtype), constants.constant([], scale.dtype)
    epsilon = float(np.float32(max(epsilon, _LEAST_EPSILON)))
    attrs: dict[str, Any] = {"epsilon": epsilon, "data_format": data_format, "is_training": bool(is_training)}
    outputs = create("FusedBatchNormV3", x, scale, offset, mean, variance, name=name, **attrs).outputs
    return outputs[0], outputs[1], outputs[2]
