"""Ops that NumPy runs whole, written out in the elementwise ops and reductions that compiled loops are made of."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.static import Array
from rtensor._engine.ops.gathering import check_indices
from rtensor._engine.ops.shape_rules import first_shape
from rtensor._engine.ops.windows import Span, convolution_spans, image_axes
from rtensor._engine.passes.builder import Builder
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.views import has_elements, known_array, known_dims


def expand(graph: PlanGraph) -> None:
    """Once written out, an op fuses with its neighbours: a layer's bias, softmax and loss take one pass over a row."""

    def replace(node: Node) -> Sequence[Value] | None:
        if not has_expansion(node) or not _has_work(node) or node.outputs[0].dtype not in dtypes.COMPILED_FLOAT:
            return None
        results = _EXPANSIONS[node.type](Builder(graph, node), *node.inputs, **node.settings)
        return [results] if isinstance(results, Value) else results

    graph.rewrite(replace)


def has_expansion(node: Node) -> bool:
    return node.type in _EXPANSIONS


def _has_work(node: Node) -> bool:
    if node.type.startswith("FusedBatchNorm"):  # which have empty arrays in the slots that they do not use
        return node.is_checked and 0 not in known_dims(node.inputs[0]) and node.inputs[0].dtype is node.inputs[2].dtype
    return has_elements(node)


def _softmax_parts(add: Builder, logits: Value) -> tuple[Value, Value, Value]:
    shifted = add("Sub", logits, add("Max", logits, -1, keep_dims=True))
    powers = add("Exp", shifted)
    return shifted, powers, add("Sum", powers, -1, keep_dims=True)


def _softmax(add: Builder, logits: Value) -> Value:
    _, powers, totals = _softmax_parts(add, logits)
    return add("RealDiv", powers, totals)


def _log_softmax(add: Builder, logits: Value) -> Value:
    shifted, _, totals = _softmax_parts(add, logits)
    return add("Sub", shifted, add("Log", totals))


def _cross_entropy(add: Builder, logits: Value, labels: Value) -> list[Value] | None:
    if logits.dims != labels.dims:
        return None
    shifted, powers, totals = _softmax_parts(add, logits)
    losses = add("Mul", labels, add("Sub", add("Log", totals), shifted))
    return [add("Sum", losses, -1), add("Sub", add("RealDiv", powers, totals), labels)]


def _matches(add: Builder, labels: Value, classes: int) -> Value:
    """Whether each label, along a new last axis, is each class."""
    every = Value.constant(np.arange(classes, dtype=np.int64))
    wide = add("Cast", add.reshape(labels, *known_dims(labels), 1), dtype=dtypes.int64, DstT=dtypes.int64)
    return add("Equal", wide, every, dtype=dtypes.bool)


def _checked(xp: Any, indices: Array, size: Array, label: str) -> Array:
    check_indices(indices, int(size), label)
    return indices


_CHECKED = OpDef(
    "CheckedIndices", ("indices", "size"), first_shape, _checked,
    scalar=lambda m, x, size, label: m.required((x >= 0) & (m.cast(x, size.dtype) < size), x),
)  # fmt: skip


def checked_indices(add: Builder, indices: Value, size: int, label: str) -> Value:
    """`indices`, once all are known to lie below `size`."""
    return add(_CHECKED, indices, size, dtype=indices.dtype, label=label)


def _sparse_cross_entropy(add: Builder, logits: Value, labels: Value) -> list[Value]:
    classes = known_dims(logits)[1]
    is_label = _matches(add, checked_indices(add, labels, classes, "labels"), classes)
    shifted, powers, totals = _softmax_parts(add, logits)
    chosen = add("Sum", add("SelectV2", is_label, shifted, add.number(0)), -1)
    slopes = add("Sub", add("RealDiv", powers, totals), add("Cast", is_label, DstT=logits.dtype))
    return [add("Sub", add.reshape(add("Log", totals), -1), chosen), slopes]


def _one_hot(add: Builder, labels: Value, depth: Value, on: Value, off: Value, axis: int) -> Value | None:
    return add("SelectV2", _matches(add, labels, depth.static.integer() or 0), on, off) if axis == -1 else None


def _channel_axis(x: Value, data_format: str) -> int:
    return 1 if data_format == "NCHW" else len(known_dims(x)) - 1


def _bias_add(add: Builder, x: Value, bias: Value, data_format: str) -> Value:
    later_axes = len(known_dims(x)) - 1 - _channel_axis(x, data_format)
    return add("AddV2", x, add.reshape(bias, -1, *[1] * later_axes))


def _bias_gradient(add: Builder, x: Value, data_format: str) -> Value:
    return add("Sum", x, np.delete(np.arange(len(known_dims(x))), _channel_axis(x, data_format)))


def _l2_loss(add: Builder, x: Value) -> Value:
    return add("Mul", add("Sum", add("Square", x), range(len(known_dims(x)))), add.number(0.5))


def _tile(add: Builder, x: Value, multiples: Value) -> Value:
    """Each axis becomes two, of which the outer is broadcast. Those of size 1 are left out, to stay within 64."""
    pairs = np.stack([known_array(multiples), known_dims(x)], 1)
    sizes = np.stack([np.ones(len(pairs), int), known_dims(x)], 1)
    return add.reshape(add("BroadcastTo", add.reshape(x, *sizes[pairs > 1]), pairs[pairs > 1]), *pairs.prod(1))


def _product_with_vector(add: Builder, a: Value, b: Value, transpose_a: bool, transpose_b: bool) -> Value | None:
    """A tile would be nearly empty. As a loop, the matrix is read as it lies, in one pass with what else reads it."""
    rows, depth = known_dims(a)[:: -1 if transpose_a else 1]
    columns = known_dims(b)[0 if transpose_b else 1]
    if depth == 1:
        return add("Mul", add.reshape(a, rows, 1), add.reshape(b, 1, columns))
    if rows != 1 and columns != 1:
        return None
    matrix, vector, axis = (a, b, 1 - transpose_a) if columns == 1 else (b, a, int(transpose_b))
    terms = add("Mul", matrix, add.reshape(vector, *((1, depth) if axis else (depth, 1))))
    return add.reshape(add("Sum", terms, axis), rows, columns)


class _Channels:
    """Between a batch of images and a vector with an entry for each channel."""

    def __init__(self, add: Builder, images: Value, data_format: str) -> None:
        self._add, (*self._axes, channel) = add, image_axes(data_format)
        self._ones = [1] * (3 - channel)
        self.count = math.prod(known_dims(images)[axis] for axis in self._axes)
        self.unused = Value.constant(np.empty(0, images.dtype._numpy))

    def total(self, images: Value) -> Value:
        return self._add("Sum", images, self._axes)

    def share(self, vector: Value) -> Value:
        return self._add("Mul", vector, self._add.number(1 / self.count))

    def combine(self, op_type: str, images: Value, vector: Value) -> Value:
        return self._add(op_type, images, self._add.reshape(vector, -1, *self._ones))


def _batch_norm(
    add: Builder, x: Value, scale: Value, offset: Value, mean: Value, variance: Value, **attrs: Any
) -> list[Value]:
    channels, is_training = _Channels(add, x, attrs["data_format"]), attrs["is_training"]
    mean = channels.share(channels.total(x)) if is_training else mean
    centred, unbiased = channels.combine("Sub", x, mean), variance
    if is_training:
        variance = channels.share(channels.total(add("Square", centred)))
        unbiased = add("Mul", variance, add.number(channels.count / max(channels.count - 1, 1)))
    factor = add("Mul", scale, add("Rsqrt", add("AddV2", variance, add.number(attrs["epsilon"]))))
    result = channels.combine("AddV2", channels.combine("Mul", centred, factor), offset)
    return [result, mean, unbiased, mean, variance, channels.unused]


def _batch_norm_gradient(
    add: Builder, upstream: Value, x: Value, scale: Value, mean: Value, variance: Value, _: Value, **attrs: Any
) -> list[Value]:
    channels = _Channels(add, x, attrs["data_format"])
    centred, inverse = (
        channels.combine("Sub", x, mean),
        add("Rsqrt", add("AddV2", variance, add.number(attrs["epsilon"]))),
    )
    of_scale, of_offset = add("Mul", channels.total(add("Mul", upstream, centred)), inverse), channels.total(upstream)
    if attrs["is_training"]:
        by_variance = channels.combine("Mul", centred, channels.share(add("Mul", of_scale, inverse)))
        upstream = add("Sub", channels.combine("Sub", upstream, channels.share(of_offset)), by_variance)
    of_x = channels.combine("Mul", upstream, add("Mul", scale, inverse))
    spare = channels.unused if attrs["is_training"] else mean
    return [of_x, of_scale, of_offset, spare, spare]


def _depthwise_spans(images: Sequence[int], filters: Sequence[int], attrs: dict[str, Any]) -> list[Span] | None:
    """`None` unless there is one small filter for each channel, and channels come last."""
    is_usual = attrs["data_format"] == "NHWC" and filters[3] == 1 and filters[0] * filters[1] <= _MOST_TAPS
    return convolution_spans(images, filters, explicit_paddings=(), **attrs) if is_usual else None


def _taps(add: Builder, images: Value, spans: Sequence[Span]) -> list[Value]:
    """What each tap reads in every window, as views of one padded copy."""
    (batch, _, _, channels), (rows, columns) = known_dims(images), spans
    if any(span.before or span.after for span in spans):
        images = add("Pad", images, [[0, 0], [rows.before, rows.after], [columns.before, columns.after], [0, 0]])
    reach = np.array([batch, *((span.windows - 1) * span.stride + 1 for span in spans), channels])
    starts = itertools.product([0], *(range(0, span.window * span.dilation, span.dilation) for span in spans), [0])
    return [add("StridedSlice", images, start, reach + start, [1, rows.stride, columns.stride, 1]) for start in starts]


def _weighted_sum(add: Builder, taps: Sequence[Value], filters: Value) -> Value:
    rows, channels = add.reshape(filters, len(taps), -1), known_dims(filters)[2]
    weights = (add("StridedSlice", rows, [tap, 0], [tap + 1, channels], [1, 1]) for tap in range(len(taps)))
    return functools.reduce(functools.partial(add, "AddV2"), map(functools.partial(add, "Mul"), taps, weights))


def _depthwise(add: Builder, x: Value, filters: Value, **attrs: Any) -> Value | None:
    spans = _depthwise_spans(known_dims(x), known_dims(filters), attrs)
    return _weighted_sum(add, _taps(add, x, spans), filters) if spans else None


def _depthwise_filter_gradient(add: Builder, x: Value, sizes: Value, upstream: Value, **attrs: Any) -> Value | None:
    if not (spans := _depthwise_spans(known_dims(x), known_array(sizes).tolist(), attrs)):
        return None
    totals = [add("Sum", add("Mul", tap, upstream), [0, 1, 2]) for tap in _taps(add, x, spans)]
    return add.reshape(add("Pack", *totals), *known_array(sizes))


def _depthwise_input_gradient(
    add: Builder, sizes: Value, filters: Value, upstream: Value, **attrs: Any
) -> Value | None:
    """Set each window's gradient among zeros, where its last tap lies, and convolve that with the flipped filter."""
    batch, _, _, channels = dims = known_array(sizes).tolist()
    if not (spans := _depthwise_spans(dims, known_dims(filters), attrs)):
        return None
    wide = [span.size + (span.window - 1) * span.dilation for span in spans]
    first = [0, *(size - span.size - span.before for size, span in zip(wide, spans, strict=True)), 0]
    steps = np.array([1, *(span.stride for span in spans), 1])
    last = first + (np.array(known_dims(upstream)) - 1) * steps
    spread = add("StridedSliceGrad", [batch, *wide, channels], first, last + 1, steps, upstream)
    back = [span._replace(stride=1, before=0, after=0, windows=span.size) for span in spans]
    return _weighted_sum(add, _taps(add, spread, back)[::-1], filters)


_MOST_TAPS = 25
_EXPANSIONS: dict[str, Callable[..., Value | Sequence[Value] | None]] = {
    "BiasAdd": _bias_add,
    "BiasAddGrad": _bias_gradient,
    "DepthwiseConv2dNative": _depthwise,
    "DepthwiseConv2dNativeBackpropFilter": _depthwise_filter_gradient,
    "DepthwiseConv2dNativeBackpropInput": _depthwise_input_gradient,
    "FusedBatchNormGradV3": _batch_norm_gradient,
    "FusedBatchNormV3": _batch_norm,
    "L2Loss": _l2_loss,
    "LogSoftmax": _log_softmax,
    "MatMul": _product_with_vector,
    "OneHot": _one_hot,
    "Softmax": _softmax,
    "SoftmaxCrossEntropyWithLogits": _cross_entropy,
    "SparseSoftmaxCrossEntropyWithLogits": _sparse_cross_entropy,
    "Tile": _tile,
}
