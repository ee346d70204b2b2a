"""Products inside loops, which have few rows or little depth.

The right operand is read as panels: strips of columns, in each of which the rows lie end to end. A matrix that is the
same in all turns is packed into panels once, before the loop. Each result is summed in the same order however the work
is shared out, so the tasks may follow the number of threads.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from rtensor._engine.compiler.copies import copy, dense_copy, fill
from rtensor._engine.compiler.cpu import machine, small_matrices
from rtensor._engine.compiler.ir import Cell, Pointer, Register, intrinsic
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views

#: The rows of results that are in registers at a time. Batch sizes are mostly multiples of it.
TILE_ROWS = 4
#: So much of a panel stays in the first cache while all rows go over it.
_BLOCK_BYTES = 24 * 1024
#: Vector multiplications that are worth a task: about a microsecond, since threads do not sleep between turns.
TASK_WORK = 6_000
#: Deeper products, and those of one vector's width, are packed only to save transposing them in each turn.
_MOST_DEPTH = 2048


class Product(NamedTuple):
    """`result = left @ right`, plus `total` if there is one. That is a whole array, and may be stored in `result`."""

    result: View
    left: View
    right: View
    total: View | None = None
    #: `right` as (panel, depth, column), with zeros after its last column.
    panels: View | None = None

    @classmethod
    def of(cls, node: Node, views: Views) -> Product:
        flips = node.settings["transpose_a"], node.settings["transpose_b"]
        left, right = (
            views[x].with_axes([1, 0] if flip else [0, 1]) for x, flip in zip(node.inputs, flips, strict=False)
        )
        return cls(View.of(node.outputs[0]), left, right)

    @property
    def work(self) -> int:
        return self.result.size * self.left.dims[1] // machine.processor().lanes(self.result.dtype)


def _panel_width(dtype: DType, columns: int) -> int:
    """Whole vectors, as many as leave registers for a row of the panel and an element of the left operand."""
    processor = machine.processor()
    lanes, most = processor.lanes(dtype), min((processor.vector_registers - 1) // (TILE_ROWS + 1), 4)
    return lanes * min(math.ceil(columns / lanes), most)


def pack_invariants(
    program: Program, nodes: Iterable[Node], views: Views, invariant: Collection[Value]
) -> dict[Node, Product]:
    """Add the stages that pack the right operands which are among these values or constant."""
    products, packed = {}, dict[View, View]()
    for node in nodes:
        if node.type != "MatMul" or small_matrices.fits(node):
            continue
        right = (product := Product.of(node, views)).right
        is_invariant = right.source in invariant or right.source.is_constant
        is_suited = right.dims[0] <= _MOST_DEPTH and right.dims[1] > machine.processor().lanes(right.dtype)
        if is_invariant and (is_suited or right.strides[1] != 1):
            if right not in packed:
                packed[right] = _pack(program, right)
            products[node] = product._replace(panels=packed[right])
    return products


def _pack(program: Program, matrix: View) -> View:
    (depth, columns), (down, along) = matrix.dims, matrix.strides
    width = _panel_width(matrix.dtype, columns)
    whole, rest = divmod(columns, width)
    panels = temporary(matrix.dtype, whole + bool(rest), depth, width)
    if whole:
        strips = matrix._replace(dims=(whole, depth, width), strides=(width * along, down, along))
        copy(program, panels.part(np.s_[:whole]), strips)
    if rest:
        fill(program, panels.part(whole), 0)
        copy(program, panels.part(np.s_[whole, :, :rest]), matrix.part(np.s_[:, -rest:]))
    return panels


def write_added_product(program: Program, node: Node, views: Views) -> None:
    product, total = Product.of(node, views), views[node.inputs[2]]
    right = product.right if product.right.strides[1] == 1 else dense_copy(program, product.right)
    total = View.of((total if total.is_whole else dense_copy(program, total)).source, total.dims)
    multiply_by_columns(program, product._replace(right=right, total=total))


def multiply_by_columns(program: Program, product: Product) -> None:
    """Each task takes some panels through all rows."""
    rows, columns = product.result.dims
    count = math.ceil(columns / _panel_width(product.result.dtype, columns))
    worthwhile = max(min(product.work // TASK_WORK, program.threads), 1)
    column_tasks = min(worthwhile, count)
    multiply(program, product, rows_for_each(rows, worthwhile // column_tasks), column_tasks)


def rows_for_each(rows: int, tasks: int) -> int:
    """A share in whole tiles."""
    return TILE_ROWS * math.ceil(rows / tasks / TILE_ROWS)


def multiply(program: Program, product: Product, rows_per_task: int, column_tasks: int = 1) -> None:
    rows, columns = product.result.dims
    width = _panel_width(product.result.dtype, columns)
    whole, rest = divmod(columns, width)
    cuts = [min(round(columns * task / column_tasks / width), whole) for task in range(column_tasks)]
    jobs = np.array([
        (row, min(row + rows_per_task, rows), first, last)
        for row in range(0, rows, rows_per_task)
        for first, last in zip(cuts, [*cuts[1:], whole + bool(rest)], strict=True)
    ])  # fmt: skip
    kernels = [
        _write_panels(product, np.c_[jobs[:, :2], jobs[:, 2:].clip(first, last)], tile_columns)
        for first, last, tile_columns in ((0, whole, width), (whole, whole + 1, rest))
        if first < last and tile_columns
    ]
    program.add_stage(kernels, len(jobs))


def _write_panels(product: Product, jobs: np.ndarray, columns: int) -> Kernel:
    """A task's job is a range of rows and a range of panels, each of which has so many columns."""
    kernel, (result, left, right, total, panels) = Kernel(), product
    dtype, lanes = result.dtype, machine.processor().lanes(result.dtype)
    width, job = _panel_width(dtype, result.dims[1]), kernel.table(jobs) + kernel.task * 4
    pieces = [(start, min(lanes, columns - start)) for start in range(0, columns, lanes)]
    a, b, c = kernel.input(left), kernel.input(panels or right), kernel.output(result)
    depth, c_down, a_down, a_along = map(kernel.number, (left.dims[1], result.dims[1], *left.strides))
    first_terms = kernel.output(total) if total else c
    block, zeros = _BLOCK_BYTES // (width * dtype.size), kernel.constant(0, dtype, lanes)

    def block_of(panel: Register, start: Register, steps: Register) -> Pointer:
        if panels:
            return b + (panel * depth + start) * width
        copied, b_down = (
            Pointer(kernel, kernel.reserve(f"[{_BLOCK_BYTES} x i8]"), dtype),
            kernel.number(right.strides[0]),
        )
        with kernel.count(0, steps) as step:
            for column, count in pieces:
                piece = (b + panel * width + (start + step) * b_down + column).load(count)
                (copied + step * width + column).store(widened(piece, zeros))
        return copied

    with kernel.count(job[2], job[3]) as panel, kernel.count(0, depth, block) as start:
        steps = (depth - start < block).select(depth - start, block)
        factors = block_of(panel, start, steps)
        with kernel.count(job[0], job[1], TILE_ROWS) as top:
            # The last tile repeats the last row as often as it needs, and so writes the same results there again.
            rows = [(top + line < job[1]).select(top + line, job[1] - 1) for line in range(TILE_ROWS)]
            lefts = [a + row * a_down + start * a_along for row in rows]
            sums = [[Cell(zeros) for _ in pieces] for _ in rows]
            for row, column in itertools.product(rows if total else (), (0, columns - 1)):
                (first_terms + row * c_down + panel * width + column).prefetch()
            with kernel.count(0, steps) as step:
                vectors = [(factors + step * width + column).load(lanes) for column, _ in pieces]
                for line, cells in zip(lefts, sums, strict=True):
                    item = line[step * a_along]
                    for vector, cell in zip(vectors, cells, strict=True):
                        cell.value = intrinsic("fmuladd", item, vector, cell.value)
            places = [
                (row * c_down + panel * width, column, count, cell)
                for row, cells in zip(rows, sums, strict=True)
                for (column, count), cell in zip(pieces, cells, strict=True)
            ]
            earlier = c.otherwise(first_terms, start > 0)
            with kernel.block() if total else kernel.when(start > 0):
                for offset, column, count, cell in places:
                    cell.value += widened((earlier + offset + column).load(count), zeros)
            for offset, column, count, cell in places:
                (c + offset + column).store(cell.value.shuffle(range(count)))
    return kernel


def widened(x: Register, zeros: Register) -> Register:
    """`x` with as many lanes as `zeros`."""
    picks = [min(lane, x.lanes) for lane in range(zeros.lanes)]
    return x if x.lanes == zeros.lanes else x.shuffle(picks, x.code.constant(0, x.dtype, x.lanes))
