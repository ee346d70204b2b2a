"""Convolutions and their two gradients, as products over views."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from rtensor._engine.compiler.copies import copy, dense_copy, fill
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.windows import Windows, load_tap, padded_copy
from rtensor._engine.ops.windows import Span, convolution_spans, image_axes, slide
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_dims

#: Storing a vector of terms and adding it in later costs about as much as this many multiplications in a tile.
_STORED_TERM = 16


def _nhwc(view: View, node: Node) -> View:
    return view.with_axes(image_axes(node.settings["data_format"]))


def _windows(program: Program, image: View, spans: Sequence[Span]) -> Windows:
    """Over an image in NHWC."""
    batch, channels = (slide(size, 1, 1, 1, "VALID") for size in image.dims[::3])
    return Windows(program, [batch, *spans, channels])


def _patches(program: Program, image: View, spans: Sequence[Span]) -> View:
    """With the axes (image, row, column, tap's row, tap's column, channel)."""
    return _windows(program, image, spans).read(image).with_axes([0, 1, 2, 5, 6, 3])


def _is_dense(spans: Sequence[Span]) -> bool:
    return all(span.stride == span.dilation == 1 for span in spans)


def _with_channels_last(program: Program, node: Node, write: Callable[[View], None]) -> None:
    """Have `write` make the node's result, with the channels side by side as a product needs them."""
    result = _nhwc(View.of(node.outputs[0]), node)
    if result.is_whole:
        write(result)
    else:
        write(staging := temporary(result.dtype, *result.dims))
        copy(program, result, staging)


def write_convolution(program: Program, node: Node, views: Views) -> None:
    image, filters = map(views.__getitem__, node.inputs)
    spans, image = convolution_spans(image.dims, filters.dims, **node.settings), _nhwc(image, node)

    def write(result: View) -> None:
        if not (_is_dense(spans) and program.add_convolution(result, image, filters, [x.before for x in spans])):
            program.multiply(result, _patches(program, image, spans), filters)

    _with_channels_last(program, node, write)


def write_filter_gradient(program: Program, node: Node, views: Views) -> None:
    (image, upstream), result = (_nhwc(views[x], node) for x in node.inputs[::2]), View.of(node.outputs[0])
    spans = convolution_spans(known_dims(node.inputs[0]), result.dims, **node.settings)
    if not (_is_dense(spans) and program.add_filter_gradient(result, image, upstream, [x.before for x in spans])):
        program.multiply(result, _patches(program, image, spans).with_axes([3, 4, 5, 0, 1, 2]), upstream)


def _phases(span: Span) -> list[tuple[slice, range]]:
    """The input's positions, in sets that the same taps reach, and those taps."""
    period = span.stride // math.gcd(span.stride, span.dilation)
    phases = []
    for start in range(min(span.stride, span.size)):
        taps = (tap for tap in range(span.window) if (start + span.before - tap * span.dilation) % span.stride == 0)
        phases.append((slice(start, None, span.stride), range(next(taps, span.window), span.window, period)))
    return phases


def _gather_by_phases(program: Program, spans: Sequence[Span], weights: View, upstream: View, result: View) -> None:
    """A convolution for each phase of the stride, so that nothing is multiplied by the zeros in between."""
    margins = [
        (
            max((span.window - 1) * span.dilation - span.before, 0) // span.stride,
            max((span.size - 1 + span.before) // span.stride + 1 - span.windows, 0),
        )
        for span in spans
    ]
    padded = padded_copy(program, upstream, [(0, 0), *margins, (0, 0)])
    transposed = dense_copy(program, weights.with_axes([0, 1, 3, 2]))
    for phases in itertools.product(*map(_phases, spans)):
        positions, taps = zip(*phases, strict=True)
        target = result.part((slice(None), *positions))
        if not all(taps):
            fill(program, target, 0)
            continue
        offset, steps = padded.offset, []
        for span, (before, _), stride, (at, own) in zip(spans, margins, padded.strides[1:3], phases, strict=True):
            offset += (before + (at.start + span.before - own.start * span.dilation) // span.stride) * stride
            steps.append(-own.step * span.dilation // span.stride * stride)
        dims = (*target.dims[:3], *map(len, taps), padded.dims[3])
        patches = View(padded.source, dims, (*padded.strides[:3], *steps, padded.strides[3]), offset)
        program.multiply(target, patches, transposed.part(tuple(slice(x.start, None, x.step) for x in taps)))


def _spread_terms(program: Program, spans: Sequence[Span], weights: View, upstream: View, result: View) -> None:
    """One product gives each window's terms for all of its taps, which are then added in where they belong."""
    outward, width = weights.dims[3], math.prod(weights.dims[:3])
    transposed = View.of(dense_copy(program, weights.with_axes([3, 0, 1, 2])).source, (outward, width))
    terms = temporary(weights.dtype, *upstream.dims[:3], *weights.dims[:3]).with_axes([0, 1, 2, 5, 3, 4])
    program.multiply(View.of(terms.source, (*upstream.dims[:3], width)), upstream, transposed)
    _windows(program, result, spans).spread(result, [terms], lambda nest, own: functools.partial(load_tap, nest, own))


def write_input_gradient(program: Program, node: Node, views: Views) -> None:
    """Gathering is the rule. Spreading wins if few channels leave tiles half empty, or most taps fall outside."""
    weights, upstream = views[node.inputs[1]], _nhwc(views[node.inputs[2]], node)
    spans = convolution_spans(known_dims(node.outputs[0]), weights.dims, **node.settings)
    (*window, inward, outward), lanes = weights.dims, program.lanes(weights.dtype)
    vectors = math.prod(window) * math.ceil(inward / lanes)
    gathering = math.prod(span.size / span.stride for span in spans) * vectors * outward
    per_window = math.ceil(math.prod(window) * inward / lanes) * outward + _STORED_TERM * vectors
    way = _spread_terms if math.prod(upstream.dims[1:3]) * per_window < 0.75 * gathering else _gather_by_phases
    flipped, before = weights.part(np.s_[::-1, ::-1]).with_axes([0, 1, 3, 2]), [x.window - 1 - x.before for x in spans]

    def write(result: View) -> None:
        is_plain = way is _gather_by_phases and _is_dense(spans)
        if not (is_plain and program.add_convolution(result, upstream, flipped, before)):
            way(program, spans, weights, upstream, result)

    _with_channels_last(program, node, write)
