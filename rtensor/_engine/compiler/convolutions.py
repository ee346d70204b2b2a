"""Convolutions and their two gradients, as products over views."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

from rtensor._engine.compiler.copies import copy, dense_copy, fill
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.compiler.windows import Windows, load_tap, padded_copy
from rtensor._engine.ops.windows import Span, convolution_spans, image_axes, slide
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_dims

#: Storing a vector of terms and adding it in later costs about as much as this many multiplications in a tile.
_STORED_TERM = 16


def _nhwc(view: View, node: Node) -> View:
    return view.with_axes(image_axes(node.settings["data_format"]))


def _windows(program: Program, image: View, spans: Sequence[Span]) -> Windows:
    """Over an image in NHWC."""
    batch, channels = (slide(size, 1, 1, 1, "VALID") for size in image.dims[::3])
    return Windows(program, [batch, *spans, channels])


def _patches(program: Program, node: Node, image: View, filters: Value) -> View:
    """With the axes (image, row, column, tap's row, tap's column, channel)."""
    spans, image = convolution_spans(image.dims, known_dims(filters), **node.settings), _nhwc(image, node)
    return _windows(program, image, spans).read(image).with_axes([0, 1, 2, 5, 6, 3])


def _with_channels_last(program: Program, node: Node, write: Callable[[View], None]) -> None:
    """Have `write` make the node's result, with the channels side by side as a product needs them."""
    result = _nhwc(View.of(node.outputs[0]), node)
    if result.is_whole:
        write(result)
    else:
        write(staging := temporary(result.dtype, *result.dims))
        copy(program, result, staging)


def write_convolution(program: Program, node: Node, views: Views) -> None:
    image, filters = node.inputs
    patches = _patches(program, node, views[image], filters)
    _with_channels_last(program, node, lambda result: program.multiply(result, patches, views[filters]))


def write_filter_gradient(program: Program, node: Node, views: Views) -> None:
    (image, _, upstream), (result,) = node.inputs, node.outputs
    patches = _patches(program, node, views[image], result).with_axes([3, 4, 5, 0, 1, 2])
    program.multiply(View.of(result), patches, _nhwc(views[upstream], node))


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
    _with_channels_last(program, node, functools.partial(way, program, spans, weights, upstream))
