"""Matrix products, by tiles that stay in vector registers.

The kernel finds rows and steps along the depth through tables of offsets. So the one kernel serves transposes,
batches and convolutions, and no operand is laid out as a matrix first. Only the columns must lie side by side.
"""

from __future__ import annotations

import itertools
import math
import operator
from typing import NamedTuple

import numpy as np

from rtensor._engine.compiler.copies import copy, dense_copy
from rtensor._engine.compiler.cpu import machine
from rtensor._engine.compiler.cpu.loops import combine_parts
from rtensor._engine.compiler.ir import Cell, Pointer, Register, intrinsic
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.products import offsets_along
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.static import Array
from rtensor._engine.passes.views import View

#: A block of the right operand is copied into this much of the stack. If each step along the depth of the left one is
#: on another cache line, the block is a quarter as deep, so that those lines stay in cache for the next tile.
_PANEL_BYTES = 64 * 1024
#: Vector multiplications that are worth a task: some microseconds.
_TASK_WORK = 16_000
#: Each task copies its columns of the right operand, which is cheap beside this many rows.
_ROWS_PER_TASK = 384
#: A long, thin product is cut along its depth into about this many tasks, whatever the number of threads.
_DEPTH_TASKS = 8
#: Bounds at which it pays to transpose an operand first.
_FEW_ROWS, _MANY_COLUMNS = 16, 512


class Tile(NamedTuple):
    """The block of results that is in registers at a time."""

    rows: int
    columns: int
    lanes: int

    @classmethod
    def of(cls, dtype: DType, columns: int) -> Tile:
        processor = machine.processor()
        lanes, registers = processor.lanes(dtype), processor.vector_registers
        vectors = min(math.ceil(columns / lanes), registers // 8)
        # Beside the sums there is a row of the right operand and an element of the left. Each row takes a pointer.
        return cls(min((registers - vectors - 2) // vectors, 8), min(columns, vectors * lanes), lanes)

    @property
    def pieces(self) -> list[tuple[int, int]]:
        """The first column and the width of each vector in a row."""
        return [(start, min(self.lanes, self.columns - start)) for start in range(0, self.columns, self.lanes)]


class _Offsets(NamedTuple):
    """Where each row, and each step along the depth, starts in the operands."""

    left_rows: Array
    left_depth: Array
    right_depth: Array
    result_rows: Array


def multiply(program: Program, result: View, left: View, right: View, batch_axes: int, threads: int) -> None:
    columns, first_depth = result.dims[-1], len(result.dims) - 1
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
    if len(left.dims) == 2 and left.strides[-1] != 1 and columns >= _MANY_COLUMNS:
        left = dense_copy(program, left)
    left_depth, right_depth = offsets_along(left, first_depth, len(left.dims)), offsets_along(right, batch_axes, -1)
    offsets = _Offsets(
        offsets_along(left, batch_axes, first_depth), left_depth, right_depth, offsets_along(result, batch_axes, -1)
    )
    items = np.stack([offsets_along(view, 0, batch_axes) for view in (left, right, result)], 1)
    rows, depth, widest = len(offsets.left_rows), len(left_depth), Tile.of(result.dtype, columns)

    blocks = len(items) * math.ceil(columns / widest.columns)
    worthwhile = max(len(items) * rows * depth * math.ceil(columns / widest.lanes) // _TASK_WORK, 1)
    cuts = min(worthwhile, _DEPTH_TASKS) // blocks if result.is_whole and depth >= 8 * rows else 1
    cuts = max(cuts - cuts % 2, 1)
    row_blocks = max(math.ceil(rows / _ROWS_PER_TASK), min(worthwhile, threads) // (blocks * cuts))
    row_blocks += -row_blocks % (threads // math.gcd(threads, blocks * cuts)) * (row_blocks > 1)
    target = temporary(result.dtype, cuts, result.size) if cuts > 1 else result

    for first in {0, columns - columns % widest.columns} - {columns}:
        tile = Tile.of(result.dtype, columns - first)
        starts = range(first, columns - tile.columns + 1, tile.columns)
        jobs = [
            (a, b + column, c + column + cut * result.size, *row_range, *depth_range)
            for (a, b, c), (cut, depth_range) in itertools.product(items, enumerate(even_ranges(depth, cuts, 1)))
            for row_range, column in itertools.product(even_ranges(rows, row_blocks, tile.rows), starts)
        ]
        share = max(len(jobs) // worthwhile, 1)  # a batch of tiny products is not worth a task for each
        program.add_stage([_write_product(tile, target, left, right, offsets, jobs, share)], -(-len(jobs) // share))
    if cuts > 1:
        combine_parts(program, result.source, target, operator.add)


def _is_shared(operand: View, batch_axes: int) -> bool:
    return not any(operand.with_axes(range(batch_axes)).squeezed().strides)


def even_ranges(size: int, count: int, unit: int) -> list[tuple[int, int]]:
    """At most `count` even parts of `size`, which start at multiples of `unit`."""
    units = math.ceil(size / unit)
    return list(itertools.pairwise(sorted({min(units * part // count * unit, size) for part in range(count + 1)})))


def _write_product(
    tile: Tile, result: View, left: View, right: View, offsets: _Offsets, jobs: list[tuple[int, ...]], share: int
) -> Kernel:
    """Each task does `share` jobs. A job is three offsets, a range of rows and a range of the depth."""
    kernel = Kernel()
    table, count, each = kernel.table(jobs), kernel.number(len(jobs)), kernel.number(share)
    first = kernel.task * each
    with kernel.count(first, (first + each < count).select(first + each, count)) as number:
        _write_job(kernel, table + number * len(jobs[0]), tile, result, left, right, offsets)
    return kernel


def _write_job(
    kernel: Kernel, job: Pointer, tile: Tile, result: View, left: View, right: View, offsets: _Offsets
) -> None:
    dtype = result.dtype
    a, b, c = kernel.input(left) + job[0], kernel.input(right) + job[1], kernel.output(result) + job[2]
    first_row, last_row, first_step, last_step = (job[word] for word in range(3, 7))
    # The last tile repeats the last row as often as it needs, and so writes the same results there again.
    a_rows, c_rows = (kernel.table(np.pad(x, (0, tile.rows), "edge")) for x in (offsets.left_rows, offsets.result_rows))
    a_depth, b_depth = kernel.table(offsets.left_depth), kernel.table(offsets.right_depth)
    width = len(tile.pieces) * tile.lanes
    block = _PANEL_BYTES // (width * dtype.size) // (1 if left.strides[-1] == 1 or width == tile.lanes else 4)
    panel = Pointer(kernel, kernel.reserve(f"[{_PANEL_BYTES} x i8]"), dtype)
    zeros = kernel.constant(0, dtype, tile.lanes)

    with kernel.count(first_step, last_step, block) as start:
        steps = (last_step - start < block).select(last_step - start, block)
        with kernel.count(0, steps) as step:
            for column, lanes in tile.pieces:
                (panel + step * width + column).store(_widened((b + b_depth[start + step] + column).load(lanes), zeros))
        with kernel.count(first_row, last_row, tile.rows) as row:
            lefts = [a + (a_rows + row)[line] for line in range(tile.rows)]
            sums = [[Cell(zeros) for _ in tile.pieces] for _ in lefts]
            with kernel.count(0, steps) as step:
                factors = [(panel + step * width + column).load(tile.lanes) for column, _ in tile.pieces]
                for line, cells in zip(lefts, sums, strict=True):
                    item = line[(a_depth + start)[step]]
                    for factor, cell in zip(factors, cells, strict=True):
                        cell.value = intrinsic("fmuladd", item, factor, cell.value)
            places = [
                (c + (c_rows + row)[line] + column, lanes, cell)
                for line, cells in enumerate(sums)
                for (column, lanes), cell in zip(tile.pieces, cells, strict=True)
            ]
            with kernel.when(start > first_step):
                for place, lanes, cell in places:
                    cell.value += _widened(place.load(lanes), zeros)
            for place, lanes, cell in places:
                place.store(cell.value.shuffle(range(lanes)))


def _widened(x: Register, zeros: Register) -> Register:
    """`x` with as many lanes as `zeros`."""
    picks = [min(lane, x.lanes) for lane in range(zeros.lanes)]
    return x if x.lanes == zeros.lanes else x.shuffle(picks, x.code.constant(0, x.dtype, x.lanes))
