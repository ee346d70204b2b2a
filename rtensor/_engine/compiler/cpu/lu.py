"""LU factors with row exchanges, by strips, and what follows from them. `eliminations.py` makes these ops."""

from __future__ import annotations

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import copy, fill, map_elements
from rtensor._engine.compiler.cpu import strips, triangles
from rtensor._engine.compiler.cpu.small_matrices import is_normal, transposed
from rtensor._engine.compiler.cpu.strips import Matrix, Strip
from rtensor._engine.compiler.eliminations import noise
from rtensor._engine.compiler.indexing import Addressed
from rtensor._engine.compiler.ir import Cell, Pointer, Register, intrinsic, join
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views


def _swap(one: Pointer, other: Pointer, lanes: int = 1) -> None:
    held = one.load(lanes)
    one.store(other.load(lanes))
    other.store(held)


def write_factors(program: Program, node: Node, views: Views) -> None:
    """Each strip first takes all that the strips before it have done, and is then eliminated by itself."""
    given, (both, orders, signs) = views[node.inputs[0]], map(View.of, node.outputs)
    size, room = given.dims[-1], strips.room_for(program, given)

    def write(strip: Strip, room: Matrix, given: Matrix, both: Matrix, orders: Matrix, sign: Matrix) -> None:
        kernel, rows = strip.kernel, strip.kernel.number(size)
        largest = Cell(kernel.constant(0, given.first.dtype, strip.width))
        with kernel.count(0, rows) as row:
            strip[row] = items = strip.gather(given, orders.at(0, row).load())
            largest.value = scalars.maximum(largest.value, scalars.abs(items))
        strip.substitute(0, strip.start, both.row, None)
        strip.subtract(strip.start, rows, both.row)
        diagonal = Cell(largest.value)
        with kernel.count(strip.start, strip.stop) as step:
            best = _largest_below(strip, step, rows)
            with kernel.when(best != step):
                _swap(strip.at(step, strip.start), strip.at(best, strip.start), strip.width)
                _swap(orders.at(0, step), orders.at(0, best))
                with kernel.count(0, strip.start, strip.width) as column:
                    _swap(both.at(step, column), both.at(best, column), strip.width)
                sign.first.store(-sign.first.load())
            orders.at(1, orders.at(0, step).load()).store(step)
            _eliminate_below(strip, step, rows)
            diagonal.value = (join(strip.columns) == step).select(strip[step], diagonal.value)
        pivots = scalars.abs(diagonal.value)
        kernel.require((pivots > largest.value * noise(pivots.dtype)) & scalars.isfinite(pivots))
        strip.unpack(both, 0, rows)

    copy(program, orders, View.of(Value.constant(np.arange(size, dtype=np.int64))))
    fill(program, signs, 1)
    matrices = [given, both, orders, View.of(signs.source, (*signs.dims, 1, 1))]
    strips.add_stage(program, room, range(room.dims[-2]), matrices, write, in_order=True)


def _largest_below(strip: Strip, step: Register, rows: Register) -> Register:
    best, most = Cell(step), Cell(scalars.abs(strip.at(step, step).load()))
    with strip.kernel.count(step + 1, rows) as row:
        size = scalars.abs(strip.at(row, step).load())
        with strip.kernel.when(size > most.value):
            best.value, most.value = row, size
    return best.value


def _eliminate_below(strip: Strip, step: Register, rows: Register) -> None:
    columns, pivot, pivot_row = join(strip.columns), strip.at(step, step).load(), strip[step]
    with strip.kernel.count(step + 1, rows) as row:
        items, factor = strip[row], strip.at(row, step).load() / pivot
        reduced = intrinsic("fmuladd", -factor, pivot_row, items)
        strip[row] = (columns > step).select(reduced, (columns == step).select(factor, items))


def _solve(program: Program, node: Node, views: Views, sides: View) -> None:
    (both, orders), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    axis, work = len(result.dims) - 2, temporary(result.dtype, *result.dims)

    def permute(rows: View, order: int, target: View) -> None:
        Addressed(rows, range(axis, axis + 1), [orders.part((..., order, slice(None)))], axis).read_into(
            program, target
        )

    if node.settings["adjoint"]:
        triangles.solve(program, transposed(both), sides, work, lower=True)
        triangles.solve(program, transposed(both), work, work, lower=False, is_unit=True)
        permute(work, 1, result)
    else:
        permute(sides, 0, work)
        triangles.solve(program, both, work, work, lower=True, is_unit=True)
        triangles.solve(program, both, work, result, lower=False)


def write_solve(program: Program, node: Node, views: Views) -> None:
    _solve(program, node, views, views[node.inputs[-1]])


def write_inverse(program: Program, node: Node, views: Views) -> None:
    """The rows of the identity are windows on a single 1 among zeros."""
    dims = views[node.inputs[0]].dims
    line = Value.constant(np.eye(1, 2 * dims[-1] - 1, dims[-1] - 1, node.outputs[0].dtype._numpy))
    _solve(program, node, views, View(line, dims[-2:], (-1, 1), dims[-1] - 1).broadcast_to(dims))


def write_determinant(program: Program, node: Node, views: Views) -> None:
    """Or its sign and logarithm, if the node has two outputs. Both are gathered in float64."""
    both, _, signs = map(views.__getitem__, node.inputs[:3])
    corner, signs = both.with_axes(range(len(signs.dims))).squeezed(), signs.squeezed()
    first, *logarithms = (View.of(value).squeezed() for value in node.outputs)

    def write(nest: Nest) -> None:
        kernel, step = nest.kernel, nest.kernel.number(sum(both.strides[-2:]))
        product, total = Cell(scalars.cast(nest.load(signs), dtypes.float64)), Cell(kernel.constant(0, dtypes.float64))
        with kernel.count(0, kernel.number(both.dims[-1])) as row:
            pivot = scalars.cast(nest.load(corner, row * step), dtypes.float64)
            product.value *= scalars.sign(pivot) if logarithms else pivot
            kernel.require(is_normal(product.value))
            if logarithms:
                total.value += scalars.log(scalars.abs(pivot))
        nest.store(first, scalars.cast(product.value, first.dtype))
        for logarithm in logarithms:
            nest.store(logarithm, scalars.cast(total.value, first.dtype))

    map_elements(program, first, [corner, signs, *logarithms], write, work=30 * both.dims[-1], lanes=1)
