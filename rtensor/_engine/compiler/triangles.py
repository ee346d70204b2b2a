"""Cholesky factors and triangular solves of small matrices, for which a call of LAPACK costs more than the work.

Both decline on a result that is not finite. NumPy then gives its own, or the error.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.ir import Cell, Index, Register
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, known_dims

_LARGEST_ORDER = 24


def is_small(node: Node) -> bool:
    return known_dims(node.inputs[0])[-1] <= _LARGEST_ORDER


def _shifts(nest: Nest, matrices: View) -> Callable[[Index, Index], Register]:
    """From a row and a column to the distance from a matrix's first element."""
    down, across = map(nest.kernel.number, matrices.strides[-2:])
    return lambda row, column: down * row + across * column


def write_cholesky(program: Program, node: Node, views: Views) -> None:
    matrices, factors = views[node.inputs[0]], View.of(node.outputs[0])
    matrix, factor = (view.part(np.s_[..., 0, 0]) for view in (matrices, factors))

    def factorize(nest: Nest) -> None:
        kernel, in_matrix, in_factor = nest.kernel, _shifts(nest, matrices), _shifts(nest, factors)

        def remainder(row: Register, column: Register) -> Register:
            rest = Cell(nest.load(matrix, in_matrix(row, column)))
            with kernel.count(0, column) as step:
                rest.value -= nest.load(factor, in_factor(row, step)) * nest.load(factor, in_factor(column, step))
            return rest.value

        order = kernel.number(factors.dims[-1])
        with kernel.count(0, order) as column:
            pivot = scalars.sqrt(remainder(column, column))
            kernel.require((pivot > 0) & scalars.isfinite(pivot))
            nest.store(factor, pivot, in_factor(column, column))
            with kernel.count(column + 1, order) as row:
                nest.store(factor, remainder(row, column) / pivot, in_factor(row, column))

    fill(program, factors, 0)
    map_elements(program, factor, [matrix], factorize, work=factors.dims[-1] ** 3, lanes=1)


def write_triangular_solve(program: Program, node: Node, views: Views) -> None:
    """Every case is forward substitution, on views that are transposed or reversed."""
    (matrices, sides), solutions = map(views.__getitem__, node.inputs), View.of(node.outputs[0])
    if node.settings["adjoint"]:
        matrices = matrices.with_axes([*range(len(matrices.dims) - 2), -1, -2])
    if node.settings["lower"] == node.settings["adjoint"]:
        matrices = matrices.part(np.s_[..., ::-1, ::-1])
        sides, solutions = (view.part(np.s_[..., ::-1, :]) for view in (sides, solutions))
    side, solution = (view.part(np.s_[..., 0, :]) for view in (sides, solutions))
    matrix = matrices.part(np.s_[..., 0, :1]).broadcast_to(side.dims)

    def substitute(nest: Nest) -> None:
        kernel, in_matrix = nest.kernel, _shifts(nest, matrices)
        reading, writing = kernel.number(sides.strides[-2]), kernel.number(solutions.strides[-2])
        with kernel.count(0, kernel.number(sides.dims[-2])) as row:
            rest = Cell(nest.load(side, row * reading))
            with kernel.count(0, row) as column:
                rest.value -= nest.load(matrix, in_matrix(row, column)) * nest.load(solution, column * writing)
            unknown = rest.value / nest.load(matrix, in_matrix(row, row))
            kernel.require(scalars.isfinite(unknown))
            nest.store(solution, unknown, row * writing)

    map_elements(program, solution, [matrix, side], substitute, work=2 * sides.dims[-2] ** 2, lanes=1)
