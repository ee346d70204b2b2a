"""Sliding windows, and the poolings. The windows are a view of the image, and are never written out."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import copy, fill, interior, map_elements
from rtensor._engine.compiler.ir import Cell, Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.products import offsets_along
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.ops.windows import Span, pooling_spans
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_dims

_Margins = Sequence[tuple[int, int]]
#: From here on, filling only the margins of an array is worth a stage for each.
_UNCACHED_BYTES = 256 * 1024


def _with_margins(view: View, margins: _Margins) -> View:
    """Room for the view and its margins: the view itself, if it needs none."""
    dims = tuple(size + sum(margin) for size, margin in zip(view.dims, margins, strict=True))
    return view if dims == view.dims else temporary(view.dtype, *dims)


def _edges(padded: View, margins: _Margins) -> Iterator[View]:
    for axis, (before, after) in enumerate(margins):
        for edge in [slice(before)] * bool(before) + [slice(-after, None)] * bool(after):
            yield padded.part((*[slice(None)] * axis, edge))


def padded_copy(program: Program, view: View, margins: _Margins, filler: float = 0) -> View:
    padded = _with_margins(view, margins)
    if padded is not view:
        is_thin = not program.is_gpu and view.size * view.dtype.size >= _UNCACHED_BYTES and not any(margins[-1])
        for part in _edges(padded, margins) if is_thin else [padded]:
            fill(program, part, filler)
        copy(program, interior(padded, margins), view)
    return padded


def corners(windows: View) -> View:
    """The first tap of each window."""
    return windows.with_axes(range(4))


def load_tap(nest: Nest, windows: View, tap: Register) -> Register:
    return nest.load(corners(windows), _tap_offset(nest, windows, tap))


def _tap_offset(nest: Nest, windows: View, tap: Register) -> Register:
    return nest.kernel.table(offsets_along(windows, 4, len(windows.dims)))[tap]


class Windows:
    """The windows over four axes. As a view they have four axes of windows, and then four of taps."""

    def __init__(self, program: Program, spans: Sequence[Span]) -> None:
        self._program, self._spans = program, spans
        self._margins = [(span.before, max(span.reach - span.before - span.size, 0)) for span in spans]
        self._taps = math.prod(span.window for span in spans)

    def _over(self, padded: View) -> View:
        axes = list(zip(self._spans, padded.strides, strict=True))
        return padded._replace(
            dims=(*(span.windows for span in self._spans), *(span.window for span in self._spans)),
            strides=(*(span.stride * step for span, step in axes), *(span.dilation * step for span, step in axes)),
        )

    def read(self, image: View, filler: float = 0) -> View:
        return self._over(padded_copy(self._program, image, self._margins, filler))

    def sizes(self, dtype: dtypes.DType) -> View:
        """For each window, how many elements of the image it holds."""
        counts = []
        for span in self._spans:
            starts = np.arange(span.windows if span.window > 1 else 1) * span.stride - span.before
            counts.append(np.minimum(starts + span.window, span.size) - np.maximum(starts, 0))
        sizes = functools.reduce(np.multiply.outer, counts).astype(dtype._numpy)
        return View.of(Value.constant(sizes)).broadcast_to(tuple(span.windows for span in self._spans))

    def fold(self, result: View, windows: View, combine: Callable[..., Any], divisors: Sequence[View] = ()) -> None:
        def write(nest: Nest) -> None:
            total = Cell(nest.load(corners(windows)).spread(nest.lanes))
            with nest.kernel.count(1, nest.kernel.number(self._taps)) as tap:
                total.value = combine(total.value, load_tap(nest, windows, tap))
            nest.store(result, functools.reduce(operator.truediv, map(nest.load, divisors), total.value))

        map_elements(self._program, result, [corners(windows), *divisors], write, work=2 * self._taps)

    def spread(self, result: View, sources: list[View], shares: Callable[..., Callable[[Register], Register]]) -> None:
        """Add to each tap of each window.

        The sources start with the axes of the windows. `shares(nest, *sources)` is called per window, for the function
        from a tap to its share.
        """
        padded = _with_margins(result, self._margins)
        windows = self._over(padded)
        periods = [(span.window - 1) * span.dilation // span.stride + 1 for span in self._spans]
        overlaps = max(periods) > 1
        if overlaps or windows.size < padded.size:
            fill(self._program, padded, 0)

        def write(nest: Nest, targets: View, parts: list[View]) -> None:
            share_of = shares(nest, *parts)
            with nest.kernel.count(0, nest.kernel.number(self._taps)) as tap:
                share, shift = share_of(tap), _tap_offset(nest, targets, tap)
                nest.store(corners(targets), share + nest.load(corners(targets), shift) if overlaps else share, shift)

        for index in self._disjoint_sets(periods) if self._program.is_gpu else [...]:
            targets, *parts = (view.part(index) for view in (windows, *sources))
            task = functools.partial(write, targets=targets, parts=parts)
            map_elements(self._program, corners(targets), list(map(corners, parts)), task, work=4 * self._taps)
        if padded is not result:
            copy(self._program, result, interior(padded, self._margins))

    def _disjoint_sets(self, periods: Sequence[int]) -> Iterable[Any]:
        """Indices for sets of windows within which none overlap, so that no two threads add at one place."""
        axes = zip(self._spans, periods, strict=True)
        return product(*([slice(x, None, period) for x in range(min(period, span.windows))] for span, period in axes))


def _pooling(program: Program, node: Node, image: Value) -> Windows:
    return Windows(program, pooling_spans(known_dims(image), **node.settings))


def write_max_pool(program: Program, node: Node, views: Views) -> None:
    pooling = _pooling(program, node, node.inputs[0])
    pooling.fold(View.of(node.outputs[0]), pooling.read(views[node.inputs[0]], -math.inf), scalars.maximum)


def write_average_pool(program: Program, node: Node, views: Views) -> None:
    pooling, result = _pooling(program, node, node.inputs[0]), View.of(node.outputs[0])
    pooling.fold(result, pooling.read(views[node.inputs[0]], 0), operator.add, [pooling.sizes(result.dtype)])


def write_max_pool_gradient(program: Program, node: Node, views: Views) -> None:
    image, largest, upstream = map(views.__getitem__, node.inputs)
    pooling = _pooling(program, node, node.outputs[0])
    windows = pooling.read(image, math.nan)  # which equals nothing, so the padding never wins

    def shares(nest: Nest, windows: View, largest: View, upstream: View) -> Callable[[Register], Register]:
        wanted, gradient = nest.load(largest), Cell(nest.load(upstream).spread(nest.lanes))

        def share_of(tap: Register) -> Register:
            wins, left = load_tap(nest, windows, tap) == wanted, gradient.value
            gradient.value = scalars.where(wins, 0, left)
            return scalars.where(wins, left, 0)

        return share_of

    pooling.spread(View.of(node.outputs[0]), [windows, largest, upstream], shares)


def write_average_pool_gradient(program: Program, node: Node, views: Views) -> None:
    pooling, upstream = _pooling(program, node, node.outputs[0]), views[node.inputs[1]]

    def shares(nest: Nest, upstream: View, sizes: View) -> Callable[[Register], Register]:
        return lambda tap: nest.load(upstream) / nest.load(sizes)

    pooling.spread(View.of(node.outputs[0]), [upstream, pooling.sizes(upstream.dtype)], shares)
