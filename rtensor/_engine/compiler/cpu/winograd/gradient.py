"""The gradient of the filters: products are summed over all tiles, point by point, and transformed back once."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import copy, map_elements
from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.cpu.loops import combine_parts
from rtensor._engine.compiler.cpu.products import even_ranges
from rtensor._engine.compiler.cpu.winograd.tiles import PLACE, Block, Image, Sums, Tiling, in_vectors, require_finite
from rtensor._engine.compiler.cpu.winograd.transforms import by_columns, transform, transposed
from rtensor._engine.compiler.ir import Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.passes.views import View

#: The tiles in a block.
_BLOCK = 48
#: The sum has up to this many parts, whatever the number of threads, and they take up to this much memory.
_PARTS, _PARTS_BYTES = 8, 4 << 20


def differentiate(
    program: Program, result: View, image: View, upstream: View, before: Sequence[int], threads: int
) -> bool:
    """As `Program.add_filter_gradient`."""
    tiling = Tiling(program, upstream, result)
    if not tiling.is_worthwhile:
        return False
    image, upstream, lanes, width = (
        in_vectors(program, image),
        in_vectors(program, upstream),
        tiling.lanes,
        tiling.width,
    )
    totals = temporary(tiling.dtype, tiling.panels, tiling.points, tiling.depth, width)
    count = min(
        _PARTS, tiling.most_tasks, _PARTS_BYTES // (totals.size * tiling.dtype.size), tiling.tiles // _BLOCK // 2
    )
    spans = even_ranges(tiling.tiles, max(count - count % 2, 1), 1)
    panels = even_ranges(tiling.panels, -(-min(tiling.most_tasks, threads) // len(spans)), 1)
    jobs = [(*tiles, *own, part * totals.size) for part, tiles in enumerate(spans) for own in panels]
    parts = temporary(tiling.dtype, len(spans), totals.size) if len(spans) > 1 else totals

    kernel = Kernel()
    job, places = kernel.table(jobs) + kernel.task * len(jobs[0]), tiling.places(kernel)
    patches, slopes = (Block(kernel, tiling, len(jobs), x, _BLOCK) for x in (tiling.inward, tiling.panel))
    below, above = Image(kernel, image, before), Image(kernel, upstream)
    part, inward = kernel.output(parts) + job[4], kernel.number(tiling.inward)
    rows = min(lanes, machine.processor().vector_registers // 2 // tiling.panel)

    def accumulate(target: Pointer, left: Pointer, point: Register, tiles: Register, has_begun: Register) -> None:
        sums = Sums(kernel, tiling, rows)
        with kernel.count(0, tiles) as tile:
            sums.add(left + tile * lanes, 1, slopes.at(0, point, tile), slopes.stride)
        cells = [(target + number * lanes, cell) for number, cell in enumerate(itertools.chain(*sums.cells))]
        with kernel.when(has_begun):
            for place, cell in cells:
                cell.value += place.load(lanes)
        for place, cell in cells:
            place.store(cell.value)

    with kernel.count(job[0], job[1], _BLOCK) as first:
        own, tiles = places + first * PLACE, scalars.minimum(job[1] - first, _BLOCK)
        patches.fill([axis.inputs for axis in tiling.axes], below, own, tiles, inward)
        with kernel.count(job[2], job[3]) as panel:
            slopes.fill([transposed(x.outputs) for x in tiling.axes], above, own, tiles, tiling.panel, panel * width)
            with kernel.count(0, tiling.points) as point, kernel.count(0, inward) as vector:
                target = part + ((panel * tiling.points + point) * inward + vector) * (lanes * width)
                with kernel.count(0, lanes, rows) as lane:
                    accumulate(target + lane * width, patches.at(vector, point, 0) + lane, point, tiles, first > job[0])
    program.add_stage([kernel], len(jobs))
    if parts is not totals:
        combine_parts(program, totals.source, parts, operator.add)
    _transform_back(program, tiling, result, totals)
    return True


def _transform_back(program: Program, tiling: Tiling, result: View, totals: View) -> None:
    dims = (*tiling.window, tiling.depth, tiling.outward * tiling.lanes)
    staging = result if result.dims == dims else temporary(tiling.dtype, *dims)
    target, source = tiling.by_panels(staging), totals.with_axes([0, 2, 3])
    matrices, across = [transposed(axis.filters) for axis in tiling.axes], len(tiling.axes[1].inputs)

    def write(nest: Nest) -> None:
        point_step, tap_step = map(nest.kernel.number, (totals.strides[1], staging.strides[1]))
        items = (nest.load(source, point_step * (row * across + column)) for row, column in by_columns(matrices))
        taps = list(transform(matrices, items))
        require_finite(nest.kernel, taps)
        for tap, item in enumerate(taps):
            nest.store(target, item / tiling.divisor, tap_step * tap)

    map_elements(program, target, [source], write, work=4 * tiling.points)
    if staging is not result:
        copy(program, result, staging._replace(dims=result.dims))
