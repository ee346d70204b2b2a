"""Convolutions and poolings. The windows are a view of the image, so nothing the size of all patches is made."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.jit import scalars
from rtensor.jit.copies import copy, dense_copy, fill, interior, map_elements
from rtensor.jit.ir import Cell, Register
from rtensor.jit.nests import Nest, lanes_for
from rtensor.jit.products import multiply, offsets_along
from rtensor.jit.program import Program, temporary
from rtensor.ops._windows import Span, convolution_spans, image_axes, pooling_spans, slide
from rtensor.passes.graph import Node, Value
from rtensor.passes.views import View, Views, known_dims

_Margins = Sequence[tuple[int, int]]


def _margins(spans: Sequence[Span]) -> _Margins:
    """The padding that windows reach into."""
    return [(span.before, max(span.reach - span.before - span.size, 0)) for span in spans]


def _with_margins(view: View, margins: _Margins) -> View:
    """Room for the view and its margins: the view itself, if it needs none."""
    dims = tuple(size + sum(margin) for size, margin in zip(view.dims, margins, strict=True))
    return view if dims == view.dims else temporary(view.dtype, *dims)


def _padded(program: Program, view: View, margins: _Margins, filler: float = 0) -> View:
    padded = _with_margins(view, margins)
    if padded is not view:
        fill(program, padded, filler)
        copy(program, interior(padded, margins), view)
    return padded


def _windows(padded: View, spans: Sequence[Span]) -> View:
    """An axis of windows for each axis, and then an axis of taps for each."""
    axes = list(zip(spans, padded.strides, strict=True))
    return padded._replace(
        dims=(*(span.windows for span in spans), *(span.window for span in spans)),
        strides=(*(span.stride * step for span, step in axes), *(span.dilation * step for span, step in axes)),
    )


def _nhwc(view: View, node: Node) -> View:
    return view.with_axes(image_axes(node.settings["data_format"]))


def _patches(program: Program, node: Node, image: View, filters: Value) -> View:
    """With the axes (image, row, column, tap's row, tap's column, channel)."""
    spatial, image = convolution_spans(image.dims, known_dims(filters), **node.settings), _nhwc(image, node)
    spans = [slide(image.dims[0], 1, 1, 1, "VALID"), *spatial, slide(image.dims[3], image.dims[3], 1, 1, "VALID")]
    return _windows(_padded(program, image, _margins(spans)), spans).with_axes([0, 1, 2, 5, 6, 7])


def _with_channels_last(program: Program, node: Node, write: Callable[[View], None]) -> None:
    """Have `write` make the node's result, with the channels side by side as a product needs them."""
    result = _nhwc(View.of(node.outputs[0]), node)
    if result.is_whole:
        write(result)
    else:
        write(staging := temporary(result.dtype, *result.dims))
        copy(program, result, staging)


def _convolve(program: Program, node: Node, views: Views) -> None:
    image, filters = node.inputs
    patches = _patches(program, node, views[image], filters)
    _with_channels_last(program, node, lambda result: multiply(program, result, patches, views[filters]))


def _filter_gradient(program: Program, node: Node, views: Views) -> None:
    (image, _, upstream), (result,) = node.inputs, node.outputs
    patches = _patches(program, node, views[image], result).with_axes([3, 4, 5, 0, 1, 2])
    multiply(program, View.of(result), patches, _nhwc(views[upstream], node))


def _phases(span: Span) -> list[tuple[slice, range]]:
    """The input's positions, in sets that the same taps reach, and those taps."""
    period = span.stride // math.gcd(span.stride, span.dilation)
    phases = []
    for start in range(min(span.stride, span.size)):
        taps = (tap for tap in range(span.window) if (start + span.before - tap * span.dilation) % span.stride == 0)
        phases.append((slice(start, None, span.stride), range(next(taps, span.window), span.window, period)))
    return phases


def _input_gradient(program: Program, node: Node, views: Views) -> None:
    """A convolution for each phase of the stride, so that nothing is multiplied by the zeros in between."""
    _, filters, upstream = node.inputs
    spans = convolution_spans(known_dims(node.outputs[0]), known_dims(filters), **node.settings)
    margins = [
        (
            max((span.window - 1) * span.dilation - span.before, 0) // span.stride,
            max((span.size - 1 + span.before) // span.stride + 1 - span.windows, 0),
        )
        for span in spans
    ]
    padded = _padded(program, _nhwc(views[upstream], node), [(0, 0), *margins, (0, 0)])
    weights = views[filters]
    is_narrow = 4 * weights.dims[2] <= lanes_for([weights.dtype]) and weights.dims[2] < weights.dims[3]
    if is_narrow:  # tiles would be nearly empty, so one product finds the terms of all taps, which are then added up
        terms = temporary(weights.dtype, *padded.dims[:3], *weights.dims[:3])
        turned = dense_copy(program, weights.with_axes([3, 0, 1, 2]))
        width = turned.size // turned.dims[0]
        multiply(
            program,
            View.of(terms.source, (*terms.dims[:3], width)),
            padded,
            View.of(turned.source, (turned.dims[0], width)),
        )
    else:
        turned = dense_copy(program, weights.with_axes([0, 1, 3, 2]))

    def reaching(image: View, phases: Sequence[tuple[slice, range]], target: View) -> View:
        """For each position and each tap that reaches it, the window of `image` that has the tap there."""
        offset, steps = image.offset, []
        for span, (before, _), stride, (at, taps) in zip(spans, margins, image.strides[1:3], phases, strict=True):
            offset += (before + (at.start + span.before - taps.start * span.dilation) // span.stride) * stride
            steps.append(-taps.step * span.dilation // span.stride * stride)
        dims = (*target.dims[:3], *(len(taps) for _, taps in phases), image.dims[-1])
        return View(image.source, dims, (*image.strides[:3], *steps, image.strides[-1]), offset)

    def write(result: View) -> None:
        for phases in itertools.product(*map(_phases, spans)):
            target = result.part((slice(None), *(positions for positions, _ in phases)))
            chosen = tuple(slice(taps.start, None, taps.step) for _, taps in phases)
            if not all(taps for _, taps in phases):
                fill(program, target, 0)
            elif is_narrow:
                own = terms.part((..., *chosen, slice(None)))
                windows = reaching(own, phases, target)
                strides = np.add(windows.strides, (0, 0, 0, *own.strides[3:5], 0)).tolist()
                _fold(
                    program,
                    target,
                    windows._replace(strides=tuple(strides)).with_axes([0, 1, 2, 5, 3, 4]),
                    operator.add,
                )
            else:
                multiply(program, target, reaching(padded, phases, target), turned.part(chosen))

    _with_channels_last(program, node, write)


def _fold(
    program: Program, result: View, windows: View, combine: Callable[..., Any], divisors: Sequence[View] = ()
) -> None:
    """Combine the taps of each window, which are the axes after the fourth."""
    taps = math.prod(windows.dims[4:])

    def write(nest: Nest) -> None:
        total = Cell(nest.load(_corners(windows)).spread(nest.lanes))
        with nest.kernel.count(1, nest.kernel.number(taps)) as tap:
            total.value = combine(total.value, nest.load(_corners(windows), _tap_offset(nest, windows, tap)))
        nest.store(result, functools.reduce(operator.truediv, map(nest.load, divisors), total.value))

    map_elements(program, result, [_corners(windows), *divisors], write, work=2 * taps)


class _Pooling:
    """The windows of one pooling, over its input or over the gradient of that."""

    def __init__(self, program: Program, node: Node, image: Value) -> None:
        self._program = program
        self._spans = pooling_spans(known_dims(image), **node.settings)
        self._margins = _margins(self._spans)
        self._taps = math.prod(span.window for span in self._spans)

    def read(self, image: View, filler: float) -> View:
        return _windows(_padded(self._program, image, self._margins, filler), self._spans)

    def sizes(self, dtype: dtypes.DType) -> View:
        """For each window, how many elements of the image it holds."""
        counts = []
        for span in self._spans:
            starts = np.arange(span.windows if span.window > 1 else 1) * span.stride - span.before
            counts.append(np.minimum(starts + span.window, span.size) - np.maximum(starts, 0))
        sizes = functools.reduce(np.multiply.outer, counts).astype(dtype._numpy)
        return View.of(Value.constant(sizes)).broadcast_to(tuple(span.windows for span in self._spans))

    def spread(self, result: View, sources: list[View], shares: Callable[[Nest], Callable[..., Register]]) -> None:
        """Add to each tap of each window. `shares` is called per window, for the function from a tap to its share."""
        padded = _with_margins(result, self._margins)
        windows = _windows(padded, self._spans)
        overlaps = any(span.window > span.stride for span in self._spans)
        if overlaps or windows.size < padded.size:
            fill(self._program, padded, 0)

        def write(nest: Nest) -> None:
            share_of = shares(nest)
            with nest.kernel.count(0, nest.kernel.number(self._taps)) as tap:
                share, shift = share_of(tap), _tap_offset(nest, windows, tap)
                nest.store(_corners(windows), share + nest.load(_corners(windows), shift) if overlaps else share, shift)

        map_elements(self._program, _corners(windows), sources, write, work=4 * self._taps)
        if padded is not result:
            copy(self._program, result, interior(padded, self._margins))


def _corners(windows: View) -> View:
    return windows.with_axes(range(4))


def _tap_offset(nest: Nest, windows: View, tap: Register) -> Register:
    return nest.kernel.table(offsets_along(windows, 4, len(windows.dims)))[tap]


def _max_pool(program: Program, node: Node, views: Views) -> None:
    pooling = _Pooling(program, node, node.inputs[0])
    _fold(program, View.of(node.outputs[0]), pooling.read(views[node.inputs[0]], -math.inf), scalars.maximum)


def _average_pool(program: Program, node: Node, views: Views) -> None:
    pooling, result = _Pooling(program, node, node.inputs[0]), View.of(node.outputs[0])
    _fold(program, result, pooling.read(views[node.inputs[0]], 0), operator.add, [pooling.sizes(result.dtype)])


def _max_pool_gradient(program: Program, node: Node, views: Views) -> None:
    image, largest, upstream = map(views.__getitem__, node.inputs)
    pooling = _Pooling(program, node, node.outputs[0])
    windows = pooling.read(image, math.nan)  # which equals nothing, so the padding never wins

    def shares(nest: Nest) -> Callable[[Register], Register]:
        wanted, gradient = nest.load(largest), Cell(nest.load(upstream).spread(nest.lanes))

        def share_of(tap: Register) -> Register:
            wins, left = nest.load(_corners(windows), _tap_offset(nest, windows, tap)) == wanted, gradient.value
            gradient.value = scalars.where(wins, 0, left)
            return scalars.where(wins, left, 0)

        return share_of

    pooling.spread(View.of(node.outputs[0]), [_corners(windows), largest, upstream], shares)


def _average_pool_gradient(program: Program, node: Node, views: Views) -> None:
    pooling, upstream = _Pooling(program, node, node.outputs[0]), views[node.inputs[1]]
    sizes = pooling.sizes(upstream.dtype)
    pooling.spread(
        View.of(node.outputs[0]), [upstream, sizes], lambda nest: lambda tap: nest.load(upstream) / nest.load(sizes)
    )


WRITERS = {
    "AvgPool": _average_pool,
    "AvgPoolGrad": _average_pool_gradient,
    "Conv2D": _convolve,
    "Conv2DBackpropFilter": _filter_gradient,
    "Conv2DBackpropInput": _input_gradient,
    "MaxPool": _max_pool,
    "MaxPoolGrad": _max_pool_gradient,
}
