"""Matrix products, by tiles that stay in vector registers.

The kernel finds rows and steps along the depth through tables of offsets. So the one kernel serves transposes,
batches and convolutions, and no operand is laid out as a matrix first. Only the columns must lie side by side.

A job takes its depth block by block. The left operand's block stays in the second cache, while one panel of the right
operand after another is copied into the first.
"""

from __future__ import annotations

import itertools
import math
import operator
from typing import NamedTuple

import numpy as np

from rtensor._engine.compiler.copies import copy, dense_copy
from rtensor._engine.compiler.cpu.loops import combine_parts
from rtensor._engine.compiler.cpu.product_kernel import Job, Offsets, Product, Tile, write_product
from rtensor._engine.compiler.products import offsets_along
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.passes.graph import Value
from rtensor._engine.passes.views import View, known_array

#: Vector multiplications that are worth a task: some microseconds.
_TASK_WORK = 16_000
_TASKS_PER_THREAD = 4
#: Packing a transposed left operand pays from the first number of panels on, and costs little from the second. Up to
#: the third, a job's results stay in cache.
_FEWEST_PANELS, _SHARING_PANELS, _MOST_PANELS = 2, 8, 16
#: A long, thin product is cut along its depth into about this many tasks, whatever the number of threads.
_DEPTH_TASKS = 8
#: Up to this many rows, it pays to compute the transposed product instead of transposing the right operand.
_FEW_ROWS = 16
#: From these bytes on, and up to these rows, a product waits for its right operand.
_UNCACHED_BYTES, _STREAMING_ROWS = 512 * 1024, 96


def multiply(program: Program, result: View, left: View, right: View, batch_axes: int, threads: int) -> None:
    columns = result.dims[-1]
    has_matrices = len(result.dims) == len(left.dims) == batch_axes + 2 and result.is_whole
    if batch_axes and has_matrices and columns == 1 and _is_shared(left, batch_axes):
        # One matrix times a batch of vectors is one product, in which each vector is a row.
        vectors, products = (view.with_axes(range(batch_axes + 1)) for view in (right, result))
        multiply(program, products, vectors, left.with_axes([-1, -2]), 0, threads)
        return
    if right.strides[-1] != 1 and columns > 1:
        if len(result.dims) == len(left.dims) == 2 and _FEW_ROWS >= result.dims[0] < columns // _FEW_ROWS:
            flipped = temporary(result.dtype, columns, result.dims[0])  # it costs less to transpose the other two
            program.multiply(flipped, right.with_axes([1, 0]), left.with_axes([1, 0]))
            copy(program, result, flipped.with_axes([1, 0]))
            return
        repeats = tuple(slice(None if stride else 1) for stride in right.strides[:batch_axes])
        right = dense_copy(program, right.part(repeats)).broadcast_to(right.dims)
    offsets = Offsets.of(Product(result, left, right), batch_axes)
    items = np.stack([offsets_along(view, 0, batch_axes) for view in (left, right, result)], 1)
    rows, depth, widest = len(offsets.left_rows), len(offsets.left_depth), Tile.of(result.dtype, columns)
    is_transposed = rows >= widest.lanes and bool(np.all(np.diff(offsets.left_rows) == 1))
    packs_left = is_transposed and columns >= _FEWEST_PANELS * widest.columns
    if is_packed := not (batch_axes or packs_left) and _is_worth_packing(right, rows, widest):
        right = _by_panels(right, widest.columns)
        offsets = offsets._replace(right_depth=np.arange(depth) * widest.columns)

    worthwhile = max(len(items) * rows * depth * math.ceil(columns / widest.lanes) // _TASK_WORK, 1)
    blocks = len(items) * math.ceil(columns / (widest.columns * (_SHARING_PANELS if packs_left else 1)))
    cuts = min(worthwhile, _DEPTH_TASKS) // blocks if result.is_whole and depth >= 8 * rows else 1
    depths = even_ranges(depth, max(cuts - cuts % 2, 1), 1)
    target = temporary(result.dtype, len(depths), result.size) if len(depths) > 1 else result

    for first in sorted({0, columns - columns % widest.columns} - {columns}):
        tile = Tile.of(result.dtype, columns - first, packs_left and not first)
        split = _Split.of(tile, rows, (columns - first) // tile.columns, len(items) * len(depths), worthwhile, threads)
        jobs = [
            Job(a, b, c + cut * result.size, *own_rows, *steps, *(first + x * tile.columns for x in panels))
            for (a, b, c), (cut, steps), own_rows, panels in itertools.product(items, enumerate(depths), *split)
        ]
        if is_packed:  # a job has one panel, and adds its first column
            jobs = [job._replace(right=job.first_column * (depth - 1)) for job in jobs]
        share = max(len(jobs) // worthwhile, 1)  # a batch of tiny products is not worth a task for each
        kernel = write_product(tile, Product(target, left, right), offsets, jobs, share, program.epilogue_for(target))
        program.add_stage([kernel], -(-len(jobs) // share))
    if target is not result:
        combine_parts(program, result.source, target, operator.add)


def _is_shared(operand: View, batch_axes: int) -> bool:
    return not any(operand.with_axes(range(batch_axes)).squeezed().strides)


def _is_worth_packing(right: View, rows: int, tile: Tile) -> bool:
    """Whether it is a constant that comes from memory, with too few rows on the left to hide its scattered lines."""
    is_large = right.size * right.dtype.size >= _UNCACHED_BYTES and right.dims[-1] > tile.columns
    return right.source.is_constant and is_large and rows <= _STREAMING_ROWS


def _by_panels(constant: View, width: int) -> View:
    """A copy with the axes (panel, depth, column of the panel), which is read as one stream."""
    matrix = constant.of_array(known_array(constant.source)).reshape(-1, constant.dims[-1])
    panels = np.pad(matrix, [(0, 0), (0, -constant.dims[-1] % width)]).reshape(len(matrix), -1, width)
    return View.of(Value.constant(np.ascontiguousarray(panels.swapaxes(0, 1))))


class _Split(NamedTuple):
    """The ranges of rows and of panels that jobs take. No sum is cut here, so they may follow the number of threads."""

    rows: list[tuple[int, int]]
    panels: list[tuple[int, int]]

    @classmethod
    def of(cls, tile: Tile, rows: int, panels: int, products: int, worthwhile: int, threads: int) -> _Split:
        down, across = math.ceil(rows / tile.most_rows), panels
        if tile.packs_left:
            wanted = min(worthwhile, _TASKS_PER_THREAD * threads) // (products * down)
            across = max(math.ceil(panels / _MOST_PANELS), min(wanted, panels // _SHARING_PANELS))
        down = max(down, min(worthwhile, threads) // (products * across))
        if down > 1:
            down += -down % (threads // math.gcd(threads, products * across))
        return cls(even_ranges(rows, down, tile.rows), even_ranges(panels, across, 1))


def even_ranges(size: int, count: int, unit: int) -> list[tuple[int, int]]:
    """At most `count` even parts of `size`, which start at multiples of `unit`."""
    units = math.ceil(size / unit)
    return list(itertools.pairwise(sorted({min(units * part // count * unit, size) for part in range(count + 1)})))
