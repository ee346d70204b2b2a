"""Products inside loops, which have few rows or little depth.

The right operand is read as panels: strips of columns, in each of which the rows lie end to end. A matrix that is the
same in all turns is packed into panels once, before the loop. Each result is summed in the same order however the work
is shared out, so the tasks may follow the number of threads.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable

import numpy as np

from rtensor._engine.compiler.copies import copy, dense_copy, fill
from rtensor._engine.compiler.cpu import machine, small_matrices
from rtensor._engine.compiler.cpu.product_kernel import Job, Offsets, Product, Tile, write_product
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views

#: The rows of results that are in registers at a time. Batch sizes are mostly multiples of it.
TILE_ROWS = 4
#: Vector multiplications that are worth a task: about a microsecond, since threads do not sleep between turns.
TASK_WORK = 6_000
#: Deeper products, and those of one vector's width, are packed only to save transposing them in each turn.
_MOST_DEPTH = 2048


def _product_of(node: Node, views: Views) -> Product:
    flips = node.settings["transpose_a"], node.settings["transpose_b"]
    left, right = (views[x].with_axes([1, 0] if flip else [0, 1]) for x, flip in zip(node.inputs, flips, strict=False))
    return Product(View.of(node.outputs[0]), left, right)


def work_of(product: Product) -> int:
    """Its vector multiplications."""
    return product.result.size * product.left.dims[1] // machine.processor().lanes(product.result.dtype)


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
        right = (product := _product_of(node, views)).right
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
    product, total = _product_of(node, views), views[node.inputs[2]]
    right = product.right if product.right.strides[1] == 1 else dense_copy(program, product.right)
    total = View.of((total if total.is_whole else dense_copy(program, total)).source, total.dims)
    multiply_by_columns(program, product._replace(right=right, total=total))


def multiply_by_columns(program: Program, product: Product) -> None:
    """Each task takes some panels through all rows."""
    rows, columns = product.result.dims
    count = math.ceil(columns / _panel_width(product.result.dtype, columns))
    worthwhile = max(min(work_of(product) // TASK_WORK, program.threads), 1)
    column_tasks = min(worthwhile, count)
    multiply(program, product, rows_for_each(rows, worthwhile // column_tasks), column_tasks)


def rows_for_each(rows: int, tasks: int) -> int:
    """A share in whole tiles."""
    return TILE_ROWS * math.ceil(rows / tasks / TILE_ROWS)


def multiply(program: Program, product: Product, rows_per_task: int, column_tasks: int = 1) -> None:
    """A task does its part of the whole panels, and then of a narrower last one."""
    (rows, columns), depth, dtype = product.result.dims, product.left.dims[1], product.result.dtype
    width, offsets, kernels = _panel_width(dtype, columns), Offsets.of(product), []
    edge = columns - columns % width
    cuts = [min(round(columns * task / column_tasks / width) * width, edge) for task in range(column_tasks)] + [columns]
    for first, last in itertools.pairwise(sorted({0, edge, columns})):
        tile = Tile(dtype, TILE_ROWS, min(width, last - first), machine.processor().lanes(dtype), is_cached=True)
        jobs = [
            Job(0, 0, 0, row, min(row + rows_per_task, rows), 0, depth, max(start, first), min(stop, last))
            for row in range(0, rows, rows_per_task)
            for start, stop in itertools.pairwise(cuts)
        ]
        kernels.append(write_product(tile, product, offsets, jobs))
    program.add_stage(kernels, len(jobs))
