"""Products of a sparse matrix, whose entries come in any order, with a dense one.

Each task owns some rows of the result. It picks their entries out of a block at a time, and so knows which rows to
prefetch. Terms are added in the order of the entries, whatever the number of threads.
"""

from __future__ import annotations

from collections.abc import Callable

from rtensor._engine.compiler import scalars
from rtensor._engine.compiler.ir import Cell, Index, Pointer, Register, unsigned
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.program import Program
from rtensor._engine.core import dtypes
from rtensor._engine.passes.views import View

#: The entries in a block, and how many of them ahead rows are prefetched.
_BLOCK, _AHEAD = 1024, 12
#: Vector multiplications that are worth a task.
_TASK_WORK = 16_000
#: A row of up to this many vectors is written out. The processor prefetches the rest of a longer one by itself.
_SHORT_ROW, _LINE_BYTES = 16, 64


def multiply_sparse(
    program: Program, result: View, places: View, values: View, dense: View, is_flipped: bool, threads: int
) -> bool:
    """As `Program.add_sparse_product`."""
    (height, width), lanes = result.dims, program.lanes(result.dtype)
    if width < lanes or dense.strides != (width, 1) or not (places.is_whole and values.is_whole):
        return False
    tasks = max(min(threads, height, values.size * width // lanes // _TASK_WORK), 1)
    kernel, is_short, tail = Kernel(), width <= _SHORT_ROW * lanes, width % lanes
    target, source, pairs, factors = kernel.output(result), *map(kernel.input, (dense, places, values))
    count, rows, depth, parts = map(kernel.number, (values.size, height, dense.dims[0], tasks))
    length: Index = width if is_short else kernel.number(width)
    first, last = ((rows * (kernel.task + x)).quotient(parts) for x in (0, 1))
    picked = Pointer(kernel, kernel.reserve(f"[{_BLOCK + _AHEAD} x i64]"), dtypes.int64)

    def along_row(step: Callable[[Index, int], None]) -> None:
        if is_short:
            for column in range(0, width - tail, lanes):
                step(column, lanes)
        else:
            with kernel.count(0, length - tail, lanes) as position:
                step(position, lanes)
        if tail:
            step(length - tail, tail)

    def pick(start: Register) -> Register:
        """With no branch, which rows in no order would mispredict. The last task also picks those out of range."""
        found, most = Cell(kernel.index(0)), unsigned((last < rows).select(last - 1, -1) - first)
        with kernel.count(start, scalars.minimum(start + _BLOCK, count)) as entry:
            picked[found.value] = entry
            row = pairs[2 * entry + int(is_flipped)]
            is_own = unsigned(row - first) <= most
            found.value += scalars.cast(is_own, dtypes.int64)
        (picked + found.value).store(start.spread(_AHEAD))
        return found.value

    def add(entry: Register) -> None:
        row, column = (pairs[2 * entry + int(axis)] for axis in (is_flipped, not is_flipped))
        fits = (unsigned(row) < unsigned(rows)) & (unsigned(column) < unsigned(depth))
        kernel.require(fits)
        with kernel.when(fits):
            factor, sums, terms = factors[entry], target + row * length, source + column * length
            along_row(lambda at, lanes: (sums + at).store((sums + at).load(lanes) + factor * (terms + at).load(lanes)))

    with kernel.count(first, last) as row:
        along_row(lambda at, lanes: (target + row * length + at).store(kernel.constant(0, result.dtype, lanes)))
    with kernel.count(0, count, _BLOCK) as start, kernel.count(0, pick(start)) as slot:
        # Entries are usually in order of their first index, so it is the second that jumps about.
        later = (target if is_flipped else source) + pairs[2 * picked[slot + _AHEAD] + 1] * length
        for column in range(0, min(width, _SHORT_ROW * lanes), _LINE_BYTES // result.dtype.size):
            (later + column).prefetch(is_soon=True)
        add(picked[slot])
    program.add_stage([kernel], tasks)
    return True
