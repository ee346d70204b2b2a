"""Products, factorisations and solves of matrices that fit in registers, a row in each, without loops.

They decline on a matrix that is singular or nearly so, and on a solution that is not finite. NumPy then gives its own
result, or the error.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias, cast

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.eliminations import is_small, noise
from rtensor._engine.compiler.ir import Pointer, Register, intrinsic, join
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views, has_elements

Rows: TypeAlias = list[Register]
#: From a view of a matrix to its rows.
Reader: TypeAlias = Callable[[View], Rows]


def transposed(matrices: View) -> View:
    return matrices.with_axes([*range(len(matrices.dims) - 2), -1, -2])


def _entry(row: Register, column: int) -> Register:
    return row.shuffle([column])


def _columns(rows: Rows) -> Rows:
    return [join([_entry(row, column) for row in rows]) for column in range(rows[0].lanes)]


def _require(conditions: Sequence[Register]) -> None:
    cast(Kernel, conditions[0].code).require(functools.reduce(lambda a, b: a & b, conditions))


def _finite(rows: Rows) -> Rows:
    _require(list(map(scalars.isfinite, rows)))
    return rows


def _less(row: Register, factor: Register, other: Register) -> Register:
    return intrinsic("fmuladd", -factor, other, row)


def _product(read: Reader, left: View, right: View, **flips: bool) -> list[Rows]:
    left, right = (transposed(x) if flip else x for x, flip in zip((left, right), flips.values(), strict=True))
    if right.dims[1] == 1 < left.dims[0]:  # as a row, a vector takes one register
        return [_columns(_product(read, right, left, first=True, second=True)[0])]
    terms, rows = read(right), []
    for weights in read(left):
        total = _entry(weights, 0) * terms[0]
        for step, term in enumerate(terms[1:], 1):
            total = intrinsic("fmuladd", _entry(weights, step), term, total)
        rows.append(total)
    return [rows]


def _eliminate(matrix: Rows, sides: Rows) -> tuple[Rows, Rows, Register]:
    """Gaussian elimination with row exchanges: the upper triangle, the sides, and the sign of the exchanges.

    A matrix that is given again costs only the work on its sides, since no instruction is written twice.
    """
    upper, sides, sign = list(matrix), list(sides), matrix[0].code.constant(1, matrix[0].dtype)
    for step in range(len(upper)):
        for below in range(step + 1, len(upper)):
            held, offered = (scalars.abs(_entry(upper[row], step)) for row in (step, below))
            sign = (offered > held).select(-sign, sign)
            for rows in filter(None, (upper, sides)):
                swaps = offered.spread(rows[0].lanes) > held  # a mask: a single condition would become a branch
                rows[step], rows[below] = swaps.select(rows[below], rows[step]), swaps.select(rows[step], rows[below])
        for below in range(step + 1, len(upper)):
            factor = _entry(upper[below], step) / _entry(upper[step], step)
            for rows in filter(None, (upper, sides)):
                rows[below] = _less(rows[below], factor, rows[step])
    largest = functools.reduce(scalars.maximum, map(scalars.abs, matrix))
    _require([scalars.abs(_diagonal(upper)) > largest * noise(sign.dtype)])
    return upper, sides, sign


def _diagonal(rows: Rows) -> Register:
    return join([_entry(row, number) for number, row in enumerate(rows)])


def _substitute(triangle: Rows, sides: Rows, is_lower: bool) -> Rows:
    known: dict[int, Register] = {}
    for row in range(len(sides))[:: 1 if is_lower else -1]:
        rest = sides[row]
        for column, solved in known.items():
            rest = _less(rest, _entry(triangle[row], column), solved)
        known[row] = rest / _entry(triangle[row], row)
    return _finite([known[row] for row in sorted(known)])


def _solve(read: Reader, matrix: View, sides: View, adjoint: bool) -> list[Rows]:
    upper, rest, _ = _eliminate(read(transposed(matrix) if adjoint else matrix), read(sides))
    return [_substitute(upper, rest, is_lower=False)]


def _triangular_solve(read: Reader, matrix: View, sides: View, lower: bool, adjoint: bool) -> list[Rows]:
    return [_substitute(read(transposed(matrix) if adjoint else matrix), read(sides), lower != adjoint)]


def _inverse(read: Reader, matrix: View, adjoint: bool) -> list[Rows]:
    rows = read(transposed(matrix) if adjoint else matrix)
    identity = [join([rows[0].code.constant(x, matrix.dtype) for x in row]) for row in np.eye(len(rows))]
    return [_substitute(*_eliminate(rows, identity)[:2], is_lower=False)]


def _determinant(read: Reader, matrix: View) -> list[Rows]:
    upper, _, total = _eliminate(read(matrix), [])
    for number, row in enumerate(upper):
        total *= _entry(row, number)
        _require([is_normal(total)])  # NumPy adds logarithms, which cannot overflow on the way
    return [[total]]


def is_normal(x: Register) -> Register:
    within: Register = scalars.isfinite(x) & (scalars.abs(x) >= np.finfo(x.dtype._numpy).tiny)
    return within


def _log_determinant(read: Reader, matrix: View) -> list[Rows]:
    upper, _, sign = _eliminate(read(matrix), [])
    logarithms, total = scalars.log(scalars.abs(_diagonal(upper))), sign.code.constant(0, sign.dtype)
    for number, row in enumerate(upper):
        sign, total = (_entry(row, number) < 0).select(-sign, sign), total + _entry(logarithms, number)
    return [[sign], _finite([total])]


def _cholesky(read: Reader, matrix: View) -> list[Rows]:
    """It works on columns. Their lanes above the diagonal never reach the others."""
    columns, order = read(transposed(matrix)), matrix.dims[0]
    given, pivots = _diagonal(columns), []
    for step in range(order):
        pivots.append(_entry(columns[step], step))
        columns[step] /= scalars.sqrt(pivots[-1])
        for later in range(step + 1, order):
            columns[later] = _less(columns[later], _entry(columns[step], later), columns[step])
    _require([join(pivots) > scalars.abs(given) * noise(given.dtype)])
    zero = given.code.constant(0, given.dtype)
    return [[join([_entry(x, row) if at <= row else zero for at, x in enumerate(columns)]) for row in range(order)]]


def _cholesky_gradient(read: Reader, factor: View, upstream: View) -> list[Rows]:
    """The symmetric `S` for which `S @ factor` has the lower triangle of `upstream / 2`, from the last column back."""
    lower, given, order = read(factor), read(upstream), factor.dims[0]
    found: dict[tuple[int, int], Register] = {}
    for column, row in itertools.product(reversed(range(order)), repeat=2):
        if row >= column:
            rest = 0.5 * _entry(given[row], column)
            for step in range(column + 1, order):
                rest = _less(rest, _entry(lower[step], column), found[row, step])
            found[row, column] = found[column, row] = rest / _entry(lower[column], column)
    return [_finite([join([found[row, column] for column in range(order)]) for row in range(order)])]


#: From a reader, a view of each operand and the settings, to the rows of each result. A number is a matrix of one.
_ROUTINES: dict[str, Callable[..., list[Rows]]] = {
    "BatchMatMulV2": _product,
    "Cholesky": _cholesky,
    "CholeskyGrad": _cholesky_gradient,
    "LogMatrixDeterminant": _log_determinant,
    "MatMul": _product,
    "MatrixDeterminant": _determinant,
    "MatrixInverse": _inverse,
    "MatrixSolve": _solve,
    "MatrixTriangularSolve": _triangular_solve,
}


def fits(node: Node) -> bool:
    if node.type not in _ROUTINES or not has_elements(node) or node.outputs[0].dtype not in dtypes.COMPILED_FLOAT:
        return False
    return is_small(node)


def operands_of(node: Node, views: Views) -> list[View]:
    """With one batch shape."""
    operands = [views[value] for value in node.inputs]
    batch = np.broadcast_shapes(*(view.dims[:-2] for view in operands))
    return [view.broadcast_to(batch + view.dims[-2:]) for view in operands]


def evaluate(node: Node, read: Reader, matrices: Sequence[View]) -> list[Rows]:
    return _ROUTINES[node.type](read, *matrices, **node.settings)


def write(program: Program, node: Node, views: Views) -> None:
    operands = operands_of(node, views)
    batch = range(len(operands[0].dims) - 2)
    results = [View.of(value).with_axes(batch).squeezed() for value in node.outputs]
    firsts = [view.with_axes(batch).squeezed() for view in operands]
    nest = program.nest([*results, *firsts], work=4 * sum(np.prod(x.dims[-2:]).item() for x in operands), lanes=1)
    for result in results:
        nest.open(result, nest.kernel.output(result))

    def body() -> None:
        # Each operand gets an offset of its own here, by which the reader knows it and its transpose.
        pointers = list(map(nest.pointer, firsts))
        matrices = [view.with_axes([-2, -1])._replace(offset=number) for number, view in enumerate(operands)]
        found = evaluate(node, lambda view: _load(pointers[view.offset], view), matrices)
        for result, rows in zip(results, found, strict=True):
            for number, row in enumerate(rows):
                nest.pointer(result)[number * row.lanes] = row

    nest.walk(body)
    program.add_stage([nest.kernel], nest.tasks)


def _load(first: Pointer, matrix: View) -> Rows:
    (rows, columns), (down, across) = matrix.dims, matrix.strides
    if across == 1:
        return [(first + row * down).load(columns) for row in range(rows)]
    return [join([first[row * down + column * across] for column in range(columns)]) for row in range(rows)]
