"""Triangular solves, Cholesky factors and their gradient, by strips.

They run on the program's own threads, where LAPACK would bring a second pool, and give the same bits on any number.
Like those of `small_matrices.py`, they decline where the result is in doubt.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import dense_copy, fill
from rtensor._engine.compiler.cpu import strips
from rtensor._engine.compiler.cpu.small_matrices import transposed
from rtensor._engine.compiler.cpu.strips import Matrix, Strip
from rtensor._engine.compiler.eliminations import noise
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, intrinsic, join
from rtensor._engine.compiler.program import Program
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_dims

#: Threads share a factorisation a panel of rows at a time. There are so many panels at most, of so many rows at least.
_PANELS, _PANEL_ROWS = 12, 128
#: For this many strips it pays to lay a transposed triangle out by rows first.
_STRIPS_WORTH_A_COPY = 4
#: Each strip reads the whole triangle. A larger one is not in cache, and NumPy's blocked routines are quicker.
_LARGEST_ORDER = 2500


def stays_in_cache(node: Node) -> bool:
    return known_dims(node.inputs[0])[-1] <= _LARGEST_ORDER


def _backwards(matrices: View) -> View:
    return matrices.part(np.s_[..., ::-1, ::-1])


def solve(program: Program, triangle: View, sides: View, solution: View, lower: bool, is_unit: bool = False) -> None:
    """Every case is forward substitution, on views that may be reversed. The solution may lie over the sides."""
    room = strips.room_for(program, sides)
    if abs(triangle.strides[-1]) != 1 and room.dims[-2] >= _STRIPS_WORTH_A_COPY:
        triangle = dense_copy(program, triangle)
    if not lower:
        triangle = _backwards(triangle)
        sides, solution = (view.part(np.s_[..., ::-1, :]) for view in (sides, solution))
    order = sides.dims[-2]

    def write(strip: Strip, room: Matrix, sides: Matrix, triangle: Matrix, solution: Matrix) -> None:
        rows = strip.kernel.number(order)
        strip.pack(sides, 0, rows)
        strip.substitute(0, rows, triangle.row, None if is_unit else lambda row: triangle.at(row, row).load())
        strip.kernel.require(scalars.isfinite(strip[rows - 1]))  # any other row that is not finite spoils this one
        strip.unpack(solution, 0, rows)

    strips.add_stage(program, room, range(room.dims[-2]), [sides, triangle, solution], write)


def write_triangular_solve(program: Program, node: Node, views: Views) -> None:
    (triangle, sides), adjoint = map(views.__getitem__, node.inputs), node.settings["adjoint"]
    triangle = transposed(triangle) if adjoint else triangle
    solve(program, triangle, sides, View.of(node.outputs[0]), lower=node.settings["lower"] != adjoint)


def _panels(program: Program, matrices: View) -> Iterator[tuple[range, range]]:
    """The rows of each, and the numbers of the strips that have its diagonal. A batch is shared out otherwise."""
    order, width = matrices.dims[-1], strips.width_for(program, matrices.dtype)
    count = 1 if math.prod(matrices.dims[:-2]) > 1 else min(max(order // _PANEL_ROWS, 1), _PANELS)
    height = math.ceil(order / count / width) * width
    for top in range(0, order, height):
        rows = range(top, min(top + height, order))
        yield rows, range(top // width, math.ceil(rows.stop / width))


def write_cholesky(program: Program, node: Node, views: Views) -> None:
    """The columns of the transposed factor solve a system whose triangle is made of the columns before them."""
    given, factor = transposed(views[node.inputs[0]]), transposed(View.of(node.outputs[0]))
    room = strips.room_for(program, factor)
    fill(program, View.of(node.outputs[0]), 0)
    for rows, numbers in _panels(program, factor):
        write = functools.partial(_factorize, rows)
        strips.add_stage(program, room, numbers, [given, factor], write, in_order=True)
        if later := range(numbers.stop, room.dims[-2]):
            strips.add_stage(program, room, later, [given, factor], write)


def _factorize(rows: range, strip: Strip, room: Matrix, given: Matrix, factor: Matrix) -> None:
    kernel, width = strip.kernel, strip.width
    start, stop = kernel.number(rows.start), scalars.minimum(kernel.number(rows.stop), strip.stop)

    def column(number: Register) -> tuple[Pointer, Index]:
        return room.at(number >> (width.bit_length() - 1), 0) + (number & (width - 1)), width

    def divisor(row: Register) -> Register:
        """In the strip that has the diagonal, its entry is still a square."""
        pivot = Cell(column(row)[0][row * width])
        with kernel.when(row >= strip.start):
            kernel.require(pivot.value > scalars.abs(given.at(row, row).load()) * noise(given.first.dtype))
            pivot.value = scalars.sqrt(pivot.value)
        return pivot.value

    strip.pack(given, start, stop)
    strip.substitute(start, stop, column, divisor)
    with kernel.count(start, stop) as row:
        strip.scatter(factor, row, (join(strip.columns) >= row).select(strip[row], 0))


def write_cholesky_gradient(program: Program, node: Node, views: Views) -> None:
    """The result is the symmetric `S` for which `S @ factor` has the lower triangle of `upstream / 2`.

    That is a back substitution in which symmetry gives half of each column, for twice the work of the factorisation.
    """
    factor, upstream = (transposed(views[value]) for value in node.inputs)
    matrices = [_backwards(view) for view in (upstream, dense_copy(program, factor), View.of(node.outputs[0]))]
    room = strips.room_for(program, factor)
    for rows, numbers in _panels(program, factor):
        if numbers.start:
            strips.add_stage(program, room, range(numbers.start), matrices, functools.partial(_below_diagonal, rows))
        strips.add_stage(program, room, numbers, matrices, functools.partial(_from_diagonal, rows), in_order=True)


def _pack_halves(strip: Strip, upstream: Matrix, start: Register, stop: Register) -> None:
    with strip.kernel.count(start, stop) as row:
        strip[row] = 0.5 * strip.gather(upstream, row)


def _below_diagonal(rows: range, strip: Strip, room: Matrix, upstream: Matrix, lower: Matrix, result: Matrix) -> None:
    kernel = strip.kernel
    start, stop = scalars.maximum(kernel.number(rows.start), strip.stop), kernel.number(rows.stop)
    _pack_halves(strip, upstream, start, stop)
    strip.substitute(start, stop, lower.row, lambda row: lower.at(row, row).load())
    strip.unpack(result, start, stop)
    strip.unpack(result.transposed, start, stop)


def _from_diagonal(rows: range, strip: Strip, room: Matrix, upstream: Matrix, lower: Matrix, result: Matrix) -> None:
    kernel = strip.kernel
    strip.pack(result, 0, strip.start)
    _pack_halves(strip, upstream, strip.start, strip.stop)
    strip.subtract(strip.start, strip.stop, lower.row)
    with kernel.count(strip.start, strip.stop) as row, kernel.count(strip.start, row + 1) as column:
        rest = Cell(strip.at(row, column).load())
        with kernel.count(strip.start, row) as above:
            rest.value = intrinsic("fmuladd", -lower.at(row, above).load(), strip.at(above, column).load(), rest.value)
        entry = rest.value / lower.at(row, row).load()
        kernel.require(scalars.isfinite(entry))  # each entry off the diagonal goes into one on it
        for place in (strip.at(row, column), strip.at(column, row), result.at(row, column), result.at(column, row)):
            place.store(entry)
    _below_diagonal(rows, strip, room, upstream, lower, result)
