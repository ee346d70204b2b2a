"""Normalising activations: over a batch, or over neighbouring channels."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import CONSTANT, REGISTRY, OpDef, register
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops import arithmetic, batch_rules, casts, elementary, joining, shapes
from rtensor._engine.ops._precision import narrowed, widened
from rtensor._engine.ops.build import apply, convert, create, either
from rtensor._engine.ops.elementwise import Formula, Gradients
from rtensor._engine.ops.pooling import fold_windows
from rtensor._engine.ops.reductions import reduce_mean
from rtensor._engine.ops.shape_rules import merged, with_rank
from rtensor._engine.ops.siblings import by_siblings
from rtensor._engine.ops.windows import pooling_spans


def _deviations_gradient(op: Operation, upstream: Tensor) -> Gradients:
    """The deviations sum to 0, so the mean's share would too. It counts only in the derivatives of this gradient."""
    x, mean = op.inputs
    return 2 * upstream * (x - mean), CONSTANT


_DEVIATIONS = dataclasses.replace(REGISTRY["SquaredDifference"], gradient=_deviations_gradient)


def _squared_deviations(x: Tensor, mean: Tensor) -> Tensor:
    """TensorFlow's two ops, but its stop at the mean would spoil the second derivative of the variance."""
    op = create("SquaredDifference", x, apply("StopGradient", mean, _gradient_op_type="Identity"))
    if not x.dtype.is_complex:
        op._definition = _DEVIATIONS
    return op.outputs[0]


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`. `shift` is a hint for accuracy that two passes over `x` do not need."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "moments", [x, axes]):
        x = convert(x)
        values = widened(x)
        mean = reduce_mean(values, axes, keepdims=True, name="mean")
        squares = _squared_deviations(values, mean)
        variance = reduce_mean(squares, axes, keepdims=True, name="variance")
        if not keepdims:
            mean, variance = shapes.squeeze(mean, axes), shapes.squeeze(variance, axes)
        return narrowed(mean, x), narrowed(variance, x)


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Tensor:
    """`(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`. `scale` and `offset` may be `None`."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x, factor = convert(x), elementary.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor = factor * scale
        scaled: Tensor = x * casts.cast(factor, x.dtype)
        return scaled + casts.cast(-mean * factor if offset is None else offset - mean * factor, x.dtype)


def _images_shape(*images: Static, depth_radius: int, **attrs: float) -> Dims:
    if depth_radius < 0:
        raise Refusal(f"got the negative depth_radius {depth_radius}")
    return merged(*(with_rank(x, 4, "input") for x in images))


def _nearby_sums(xp: Any, x: Array, radius: int) -> Array:
    """The sum over each channel and `radius` more on either side."""
    spans = pooling_spans(x.shape, (1, 1, 1, 2 * radius + 1), (1, 1, 1, 1), "SAME", "NHWC")
    return fold_windows(xp, x, spans, xp.add, 0)


def _nearby_sums_in_ops(x: Tensor, radius: int) -> Tensor:
    if channels := x._dims and x._dims[-1]:
        radius = min(radius, channels - 1)
    padded = joining.pad(x, [[0, 0], [0, 0], [0, 0], [radius, radius]])
    return arithmetic.add_n([padded[..., tap : tap - 2 * radius or None] for tap in range(2 * radius + 1)])


def _normalize(sums: Formula, x: Any, depth_radius: int, bias: float, alpha: float, beta: float) -> Any:
    """Of an array or a tensor, with the `sums` that suit it."""
    return x * (sums(x * x, depth_radius) * alpha + bias) ** -beta


def _back(
    sums: Formula, upstream: Any, x: Any, y: Any, depth_radius: int, bias: float, alpha: float, beta: float
) -> Any:
    norm = sums(x * x, depth_radius) * alpha + bias
    return upstream * norm**-beta - x * (2 * alpha * beta) * sums(upstream * y / norm, depth_radius)


def _by_formula(formula: Formula) -> dict[str, Any]:
    """The fields of a record that compute the op."""
    return {
        "kernel": lambda xp, *inputs, **attrs: formula(functools.partial(_nearby_sums, xp), *inputs, **attrs),
        "decompose": functools.partial(formula, _nearby_sums_in_ops),
        "decomposes_only_on_gpu": True,
    }


def _back_gradient(op: Operation, upstream: Tensor) -> Gradients:
    """The derivatives of `_back` by its three inputs."""
    (dy, x, y), (radius, bias, alpha, beta) = op.inputs, map(op.get_attr, _ATTRS)
    nearby_sums = functools.partial(_nearby_sums_in_ops, radius=radius)
    norm = bias + alpha * nearby_sums(x * x)
    direct, crossed = upstream * norm**-beta, -2 * alpha * beta * nearby_sums(upstream * x) / norm
    of_norm = -dy * (beta * direct + crossed * y) / norm
    of_x = 2 * alpha * (x * nearby_sums(of_norm) - beta * upstream * nearby_sums(dy * y / norm))
    return direct + crossed * y, of_x, crossed * dy


_ATTRS = {"depth_radius": attr.int(5), "bias": attr.float(1.0), "alpha": attr.float(1.0), "beta": attr.float(0.5)}
register(OpDef(
    "LRN", ("input",), _images_shape, **_by_formula(_normalize), dtypes=dtypes.FLOAT, attrs=_ATTRS,
    gradient=by_siblings(lambda like, up, x, y: (like("LRNGrad", up, x, y),)), allocates=True,
    batch=batch_rules.FIRST_INPUT,
))  # fmt: skip
register(OpDef(
    "LRNGrad", ("input_grads", "input_image", "output_image"), _images_shape, **_by_formula(_back), dtypes=dtypes.FLOAT,
    attrs=_ATTRS, gradient=_back_gradient, allocates=True,
))  # fmt: skip


def local_response_normalization(
    input: Any, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5, name: str | None = None
) -> Tensor:
    """`input / (bias + alpha * s) ** beta`, where s sums the squares of the channels within `depth_radius`."""
    bias, alpha, beta = np.array([bias, alpha, beta], np.float32).tolist()
    return apply("LRN", input, name=name, depth_radius=as_int(depth_radius), bias=bias, alpha=alpha, beta=beta)


lrn = local_response_normalization


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: bool | None = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    """The older spelling of `batch_normalization`."""
    operands = either("input", input, "t", t), either("mean", mean, "m", m), either("variance", variance, "v", v)
    return batch_normalization(*operands, beta, gamma if scale_after_normalization else None, variance_epsilon, name)
