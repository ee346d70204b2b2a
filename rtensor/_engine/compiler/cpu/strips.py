"""The inner loops of large factorisations and solves, which all are substitutions on strips of columns.

A strip is copied into dense memory, where each of its rows is one wide register. A few rows at a time then take the
products of all rows above them, as a tile of a matrix product does, and at much the same speed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, intrinsic, join
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core.dtypes import DType
from rtensor._engine.passes.graph import Value
from rtensor._engine.passes.views import View

#: From a row's number to the first of its weights, and the step to the next.
Weights: TypeAlias = "Callable[[Register], tuple[Pointer, Index]]"

_TILE_ROWS = 4


def width_for(program: Program, dtype: DType) -> int:
    """Two vectors, so that a tile has enough sums to keep the multipliers busy."""
    return max(2 * program.lanes(dtype), 2 * _TILE_ROWS)


def room_for(program: Program, matrices: View) -> View:
    """For all strips of each matrix. A row of the view is a strip."""
    *batch, rows, columns = matrices.dims
    width = width_for(program, matrices.dtype)
    return temporary(matrices.dtype, *batch, math.ceil(columns / width), rows * width)


class Matrix(NamedTuple):
    first: Pointer
    down: Register
    across: Register

    def at(self, row: Index, column: Index) -> Pointer:
        return self.first + self.down * row + self.across * column

    def row(self, row: Register) -> tuple[Pointer, Index]:
        """Its first element, and the step to the next."""
        return self.at(row, 0), self.across

    @property
    def transposed(self) -> Matrix:
        return Matrix(self.first, self.across, self.down)


class Strip:
    """The columns from `start` to `stop`. Lanes past a matrix's last column repeat that column."""

    def __init__(self, kernel: Kernel, room: Matrix, number: Register, width: int, columns: Register) -> None:
        self.kernel, self.width, self._memory = kernel, width, room.at(number, 0)
        self.start, self.stop = number * width, scalars.minimum(number * width + width, columns)
        self.columns = [scalars.minimum(self.start + lane, columns - 1) for lane in range(width)]

    def __getitem__(self, row: Register) -> Register:
        return (self._memory + row * self.width).load(self.width)

    def __setitem__(self, row: Register, items: Register) -> None:
        self._memory[row * self.width] = items

    def at(self, row: Register, column: Register) -> Pointer:
        return self._memory + row * self.width + (column - self.start)

    def gather(self, matrix: Matrix, row: Register) -> Register:
        """Its columns of a matrix's row."""
        return join([(matrix.at(0, column) + matrix.down * row).load() for column in self.columns])

    def scatter(self, matrix: Matrix, row: Register, items: Register) -> None:
        for lane, column in enumerate(self.columns):
            (matrix.at(0, column) + matrix.down * row).store(items.shuffle([lane]))

    def pack(self, matrix: Matrix, start: Index, stop: Index) -> None:
        with self.kernel.count(start, stop) as row:
            self[row] = self.gather(matrix, row)

    def unpack(self, matrix: Matrix, start: Index, stop: Index) -> None:
        with self.kernel.count(start, stop) as row:
            self.scatter(matrix, row, self[row])

    def substitute(
        self, start: Index, stop: Register, weights: Weights, divisor: Callable[[Register], Register] | None
    ) -> None:
        """Forward substitution: each of these rows, less the weighted sum of all rows above it, over its divisor."""
        for rows in self._tiles(start, stop):
            remainders = self._remainders(rows, weights, rows[0])
            for number, row in enumerate(rows):
                rest, (first, step) = remainders[number], weights(row)
                for above in rows[:number]:
                    rest = intrinsic("fmuladd", -first[above * step], self[above], rest)
                self[row] = rest
                if divisor:
                    self[row] = rest / divisor(row)

    def subtract(self, start: Register, stop: Register, weights: Weights) -> None:
        """Take from each of these rows the weighted sum of the rows above `start`."""
        for rows in self._tiles(start, stop):
            for row, rest in zip(rows, self._remainders(rows, weights, start), strict=True):
                self[row] = rest

    def _tiles(self, start: Index, stop: Register) -> Iterator[list[Register]]:
        """The loops over whole tiles, and over the rows that are left."""
        middle = stop - (scalars.maximum(stop - start, 0) & (_TILE_ROWS - 1))
        for first, last, height in ((start, middle, _TILE_ROWS), (middle, stop, 1)):
            with self.kernel.count(first, last, height) as top:
                yield [top + line for line in range(height)]

    def _remainders(self, rows: Sequence[Register], weights: Weights, depth: Register) -> list[Register]:
        cells, lines = [Cell(self[row]) for row in rows], list(map(weights, rows))
        with self.kernel.count(0, depth) as above:
            items = self[above]
            for cell, (first, step) in zip(cells, lines, strict=True):
                cell.value = intrinsic("fmuladd", -first[above * step].spread(self.width), items, cell.value)
        return [cell.value for cell in cells]


def add_stage(
    program: Program,
    room: View,
    numbers: range,
    matrices: Sequence[View],
    write: Callable[..., None],
    in_order: bool = False,
) -> None:
    """Add a stage that does `write(strip, room, *matrices)` for these strips of the first matrix, all through a batch.

    Tasks share out the matrices of a batch; or, if there is just one, its strips, unless those must go `in_order`.
    """
    views, batch, width = [room, *matrices], room.dims[:-2], width_for(program, room.dtype)
    corners = [view._replace(dims=(*batch, len(numbers)), strides=(*view.strides[:-2], 0)).squeezed() for view in views]
    table = View.of(Value.constant(np.array(numbers, np.int64))).broadcast_to((*batch, len(numbers))).squeezed()
    rows, columns = matrices[0].dims[-2:]
    is_serial = in_order and math.prod(batch) == 1
    nest = program.nest([table, *corners], work=0 if is_serial else rows * (rows + 16) * width // 8, lanes=1)
    kernel = nest.kernel
    for corner in corners:
        nest.open(corner, kernel.output(corner))

    def body() -> None:
        found = [
            Matrix(nest.pointer(corner), *map(kernel.number, view.strides[-2:]))
            for corner, view in zip(corners, views, strict=True)
        ]
        write(Strip(kernel, found[0], nest.load(table), width, kernel.number(columns)), *found)

    nest.walk(body)
    program.add_stage([kernel], nest.tasks)
