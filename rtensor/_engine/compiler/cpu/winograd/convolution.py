"""The convolution itself. It serves the gradient of the input too."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import copy, map_elements
from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.cpu.product_kernel import rows_of_tiles
from rtensor._engine.compiler.cpu.products import even_ranges
from rtensor._engine.compiler.cpu.winograd.tiles import PLACE, Block, Image, Sums, Tiling, in_vectors, require_finite
from rtensor._engine.compiler.cpu.winograd.transforms import by_columns, transform
from rtensor._engine.compiler.epilogues import Finish
from rtensor._engine.compiler.ir import Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.passes.graph import Value
from rtensor._engine.passes.views import View, known_array

#: About the tiles in a block. One more group of rows fits, so that a few tiles need not read all weights again.
_BLOCK = 24
#: If a block's patches take more than a cache holds beside the weights, a band of panels uses each point's in turn.
_CACHED_BYTES, _BAND = 200_000, 8
_TASKS_PER_THREAD, _LINE_BYTES = 4, 64


def convolve(program: Program, result: View, image: View, filters: View, before: Sequence[int], threads: int) -> bool:
    """As `Program.add_convolution`. No sum is cut among tasks, so their number may follow that of the threads."""
    tiling = Tiling(program, result, filters)
    if not tiling.is_worthwhile:
        return False
    image, weights = in_vectors(program, image), _transform_filters(program, tiling, filters)
    is_direct = result.strides[3] == 1 and not result.dims[3] % tiling.lanes
    target = result if is_direct else temporary(tiling.dtype, *tiling.pixels, tiling.outward * tiling.lanes)
    rows = 6 if machine.processor().vector_registers < 16 * tiling.panel else 12
    tasks = min(_TASKS_PER_THREAD * threads, tiling.most_tasks, tiling.tiles // _BLOCK)
    spans = even_ranges(tiling.tiles, max(tasks - tasks % threads, 1), rows)
    panels = even_ranges(tiling.panels, -(-min(tiling.most_tasks, threads) // len(spans)), 1)
    jobs = [(*tiles, *own, _block_size(tiles[1] - tiles[0], rows)) for tiles in spans for own in panels]

    kernel = Kernel()
    job, places = kernel.table(jobs) + kernel.task * len(jobs[0]), tiling.places(kernel, spare=rows)
    is_large = tiling.points * (_BLOCK + rows) * tiling.depth * tiling.dtype.size > _CACHED_BYTES
    band = min(_BAND, tiling.panels) if is_large else 1
    patches, products = (
        Block(kernel, tiling, len(jobs), x, _BLOCK + rows) for x in (tiling.inward, band * tiling.panel)
    )
    source, sink = Image(kernel, image, before), Image(kernel, target, writers=len(jobs))
    factors, inward, lanes, width = kernel.input(weights), kernel.number(tiling.inward), tiling.lanes, tiling.width

    finish = epilogue.open(kernel) if (epilogue := program.epilogue_for(target)) else None

    def weights_at(panel: Register, point: Register) -> Pointer:
        return factors + (panel * tiling.points + point) * inward * (lanes * width)

    def multiply(right: Pointer, later: Pointer, point: Register, count: Register, slot: Register) -> None:
        for tile, height in rows_of_tiles(kernel, 0, count, rows):
            sums = Sums(kernel, tiling, height)
            # Large weights come from memory. The first two groups of rows each fetch half of the later ones.
            ahead = (later + inward * (lanes * width // 2)).otherwise(later, unless=tile > 0)
            with kernel.count(0, inward) as vector, kernel.count(0, lanes, 2) as pair:
                left, own = patches.at(vector, point, tile) + pair, right + vector * (lanes * width) + pair * width
                for line in range(0, width, _LINE_BYTES // tiling.dtype.size):
                    (ahead + vector * (lanes * width // 2) + pair * (width // 2) + line).prefetch()
                for lane in range(2):
                    sums.add(left + lane, lanes, own + lane * width, lanes)
            corner = products.at(slot * tiling.panel, point, tile)
            for row, cells in enumerate(sums.cells):
                for column, cell in enumerate(cells):
                    (corner + (column * products.stride + row * lanes)).store(cell.value)

    with kernel.count(job[0], job[1], job[4]) as first:
        count = scalars.minimum(job[1] - first, job[4])
        rounded = (count + (rows - 1)).quotient(rows) * rows
        patches.fill([axis.inputs for axis in tiling.axes], source, places + first * PLACE, rounded, inward)
        with kernel.count(job[2], job[3], together := kernel.number(band)) as start:
            stop = scalars.minimum(start + together, job[3])
            with kernel.count(0, tiling.points) as point, kernel.count(start, stop) as panel:
                later = weights_at(panel + 1, point).otherwise(weights_at(start, point + 1), unless=panel + 1 < stop)
                multiply(weights_at(panel, point), later, point, count, panel - start)
            with kernel.count(0, count) as tile:
                place = places + (first + tile) * PLACE
                _transform_back(
                    tiling, sink, place, start * width, (stop - start) * tiling.panel, products, tile, finish
                )
    program.add_stage([kernel], len(jobs))
    if not is_direct:
        copy(program, result, target._replace(dims=result.dims))
    return True


def _block_size(tiles: int, rows: int) -> int:
    """Whole groups of rows, shared evenly among the fewest blocks."""
    blocks = math.ceil(tiles / (_BLOCK + rows))
    return math.ceil(tiles / (blocks * rows)) * rows


def _transform_filters(program: Program, tiling: Tiling, filters: View) -> View:
    """With the axes (panel, point, input channel, column of the panel). Constants are transformed at once."""
    matrices = [axis.filters for axis in tiling.axes]
    if filters.source.is_constant:
        margins = [(0, 0), (0, 0), *((0, -size % tiling.lanes) for size in filters.dims[2:])]
        taps = np.pad(filters.of_array(known_array(filters.source)), margins).reshape(math.prod(tiling.window), -1)
        with np.errstate(all="ignore"):
            values = np.kron(*map(np.array, matrices)).astype(taps.dtype) @ taps
        values = values.reshape(tiling.points, tiling.depth, tiling.panels, tiling.width).transpose(2, 0, 1, 3)
        return View.of(Value.constant(np.ascontiguousarray(values)))
    filters = in_vectors(program, filters, axes=2)
    weights = temporary(tiling.dtype, tiling.panels, tiling.points, tiling.depth, tiling.width)
    target, source = weights.with_axes([0, 2, 3]), tiling.by_panels(filters)

    def write(nest: Nest) -> None:
        down, across, step = map(nest.kernel.number, (*filters.strides[:2], weights.strides[1]))
        items = (nest.load(source, down * row + across * column) for row, column in by_columns(matrices))
        for point, item in enumerate(transform(matrices, items)):
            nest.store(target, item, step * point)

    map_elements(program, target, [source], write, work=4 * tiling.points)
    return weights


def _transform_back(
    tiling: Tiling,
    sink: Image,
    place: Pointer,
    channel: Register,
    vectors: Register,
    products: Block,
    tile: Register,
    finish: Finish | None,
) -> None:
    matrices, across = [axis.outputs for axis in tiling.axes], len(tiling.axes[1].inputs)
    with sink.kernel.count(0, vectors) as vector:
        items = (products.at(vector, y * across + x, tile).load(tiling.lanes) for y, x in by_columns(matrices))
        results = list(transform(matrices, items))
        require_finite(sink.kernel, results)
        first = channel + vector * tiling.lanes
        for (row, column), result in zip(np.ndindex(*tiling.steps[1:]), results, strict=True):
            if finish is None:
                (sink.pixel(place, row, column) + first).store(result / tiling.divisor)
                continue
            offset, is_inside = sink.locate(place, row, column)
            with sink.kernel.when(is_inside):  # loads may be moved out of this block, so their offset is always valid
                finish(result / tiling.divisor, is_inside.select(offset, 0) + first, first)
