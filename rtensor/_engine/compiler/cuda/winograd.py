"""Convolutions of stride 1 by Winograd's method, with the CPU's tiles of 2 x 2 pixels.

Images and filters are transformed into values at a few points, cuBLAS multiplies the channels for all points in one
batch, and the products are transformed back. As on the CPU, the code declines if a result is not finite.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import dense_copy
from rtensor._engine.compiler.cpu.winograd.transforms import (
    WIDEST_WINDOW,
    Axis,
    Matrix,
    by_columns,
    transform,
    transposed,
)
from rtensor._engine.compiler.cuda.nests import THREADS, ThreadNest, coordinates
from rtensor._engine.compiler.cuda.reductions import combine_parts, sum_into
from rtensor._engine.compiler.ir import Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.passes.views import View

#: In multiplications of a plain convolution: storing a transformed number and reading it back; and three launches.
_STORED_COST, _LAUNCHES_COST = 45, 200e6
#: With fewer channels, cuBLAS's tiles are mostly empty.
_FEWEST_CHANNELS = 32
#: The numbers that the batch of products for a gradient of filters should give, to keep a GPU busy.
_ENOUGH_RESULTS = 2**21
#: Transformed images take several times the memory of plain ones. No more than this is spent on them.
_MOST_BYTES = 2**30


class Winograd:
    """For one convolution: its result in NHWC and its filters, or their gradients."""

    def __init__(self, program: Program, result: View, filters: View) -> None:
        self._program, self._result, self._filters = program, result, filters
        self._axes = [Axis.of(min(size, WIDEST_WINDOW)) for size in filters.dims[:2]]
        self._points = math.prod(len(axis.inputs) for axis in self._axes)
        self._steps = [len(axis.outputs) for axis in self._axes]
        self._grid = [result.dims[0], *(-(-x // step) for x, step in zip(result.dims[1:3], self._steps, strict=True))]
        self._tiles = math.prod(self._grid)

    @property
    def is_worthwhile(self) -> bool:
        (*window, inward, outward), transformed = self._filters.dims, self._points * self._tiles
        stored = transformed * (inward + outward) + self._points * inward * outward
        cost = transformed * inward * outward + _STORED_COST * stored + _LAUNCHES_COST
        fits = max(window) <= WIDEST_WINDOW and stored * self._result.dtype.size <= _MOST_BYTES
        plain = math.prod(self._result.dims[:3]) * self._filters.size
        return fits and min(inward, outward) >= _FEWEST_CHANNELS and cost < plain

    def convolve(self, image: View, before: Sequence[int]) -> None:
        weights = temporary(image.dtype, self._points, *self._filters.dims[2:])
        self._transform_filters([axis.filters for axis in self._axes], weights, self._filters)
        patches = self._transform_image([axis.inputs for axis in self._axes], image, before)
        products = temporary(image.dtype, self._points, self._tiles, self._result.dims[3])
        self._program.multiply(products, patches, weights, batch_axes=1)
        matrices = [axis.outputs for axis in self._axes]

        def write(kernel: Kernel, position: Register) -> None:
            pixels = self._pixels(kernel, position, kernel.output(self._result), self._result, (0, 0))
            first, step = kernel.input(products) + position, kernel.number(products.strides[0])
            width = len(matrices[1][0])
            items = (first[step * (row * width + column)] for row, column in by_columns(matrices))
            for number, item in enumerate(self._finished(kernel, transform(matrices, items))):
                pointer, is_inside = pixels(*divmod(number, self._steps[1]))
                with kernel.when(is_inside):
                    pointer.store(item)

        self._for_each(products, write)

    def find_filter_gradient(self, image: View, before: Sequence[int]) -> None:
        """The result is the upstream gradient. Its tiles are cut into parts, since cuBLAS would not cut a batch."""
        patches = self._transform_image([axis.inputs for axis in self._axes], image, before)
        slopes = self._transform_image([transposed(axis.outputs) for axis in self._axes], self._result, (0, 0))
        totals = temporary(image.dtype, self._points, *self._filters.dims[2:])
        parts = next(x for x in range(max(_ENOUGH_RESULTS // totals.size, 1), 0, -1) if not self._tiles % x)
        partial = temporary(image.dtype, self._points, parts, *totals.dims[1:]) if parts > 1 else totals
        batch = self._points * parts
        result = View.of(partial.source, (batch, *totals.dims[1:]))
        left, right = (View.of(x.source, (batch, self._tiles // parts, x.dims[2])) for x in (patches, slopes))
        self._program.multiply(result, left.with_axes([0, 2, 1]), right, batch_axes=1)
        if parts > 1:
            combine_parts(self._program, [sum_into(totals)], [totals], [partial.with_axes([1, 0, 2, 3])])
        by_points = View.of(totals.source, (*(len(axis.inputs) for axis in self._axes), *totals.dims[1:]))
        self._transform_filters([transposed(axis.filters) for axis in self._axes], self._filters, by_points, True)

    def _for_each(self, by_points: View, write: Callable[[Kernel, Register], None]) -> None:
        """Add a stage in which a thread has one position in an array of points, at all the points."""
        nest = ThreadNest([View.of(by_points.source, (by_points.strides[0],))], THREADS)
        nest.walk(lambda: write(nest.kernel, nest.position))
        self._program.add_stage([nest.kernel], nest.tasks)

    def _transform_filters(self, matrices: list[Matrix], target: View, source: View, is_last: bool = False) -> None:
        """Both have a matrix of channels for each tap or point. The target is a whole array."""
        channels = source.with_axes([2, 3])
        own = View.of(target.source, channels.dims)
        nest = ThreadNest([own, channels], THREADS)
        kernel = nest.kernel
        nest.open(own, kernel.output(own))

        def write() -> None:
            down, across, step = map(kernel.number, (*source.strides[:2], own.size))
            items = transform(matrices, (nest.load(channels, down * y + across * x) for y, x in by_columns(matrices)))
            for number, item in enumerate(self._finished(kernel, items) if is_last else items):
                nest.store(own, item, step * number)

        nest.walk(write)
        self._program.add_stage([kernel], nest.tasks)

    def _transform_image(self, matrices: list[Matrix], image: View, before: Sequence[int]) -> View:
        """With the axes (point, tile, channel)."""
        image = image if image.strides[3] == 1 else dense_copy(self._program, image)
        target = temporary(image.dtype, self._points, self._tiles, image.dims[3])

        def write(kernel: Kernel, position: Register) -> None:
            start = kernel.input(image)
            pixels = self._pixels(kernel, position, start, image, before)
            places = (pixels(*place) for place in by_columns(matrices))
            items = (is_inside.select(pointer.otherwise(start, is_inside).load(), 0) for pointer, is_inside in places)
            first, step = kernel.output(target) + position, kernel.number(target.strides[0])
            for point, item in enumerate(list(transform(matrices, items))):
                first[step * point] = item

        self._for_each(target, write)
        return target

    def _pixels(
        self, kernel: Kernel, position: Register, start: Pointer, image: View, before: Sequence[int]
    ) -> Callable[[int, int], tuple[Pointer, Register]]:
        """For one channel of a tile: what gives the address at a row and a column, and whether the image has it."""
        number, *tile, channel = coordinates(kernel, position, [*self._grid, image.dims[3]])
        top, left = (x * step - kernel.number(at) for x, step, at in zip(tile, self._steps, before, strict=True))
        (height, width), (apart, down, across) = (map(kernel.number, x) for x in (image.dims[1:3], image.strides[:3]))
        corner = start + (number * apart + top * down + left * across + channel)

        def pixel(row: int, column: int) -> tuple[Pointer, Register]:
            fits = [(x >= 0) & (x < size) for x, size in ((top + row, height), (left + column, width))]
            return corner + down * row + across * column, fits[0] & fits[1]

        return pixel

    def _finished(self, kernel: Kernel, items: Iterable[Register]) -> list[Register]:
        results = [item / math.prod(axis.divisor for axis in self._axes) for item in items]
        kernel.require(scalars.isfinite(functools.reduce(operator.add, results)))
        return results
