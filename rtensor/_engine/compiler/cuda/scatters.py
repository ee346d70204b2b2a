"""Replacing rows of a table by arrays of indices, from threads that run in no fixed order."""

from __future__ import annotations

from rtensor._engine.compiler.copies import fill, map_elements
from rtensor._engine.compiler.cuda.nests import call
from rtensor._engine.compiler.indexing import Addressed
from rtensor._engine.compiler.nests import Nest
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.passes.views import View


def replace_rows(program: Program, table: View, rows: View, updates: View) -> None:
    """Where a row repeats, the last wins. So each row is first told the number of its last update."""
    winners, numbers = temporary(dtypes.int64, table.dims[0]), temporary(dtypes.int64, *rows.dims)
    flat = View.of(numbers.source, (numbers.size,))
    map_elements(program, flat, [], lambda nest: nest.store(flat, nest.position))
    fill(program, winners, 0)
    winner_of_row = Addressed(winners, range(1), [rows])

    def keep_latest(nest: Nest) -> None:
        call(
            nest.kernel, "atomic_max", nest.pointer(winner_of_row.first) + winner_of_row.shift(nest), nest.load(numbers)
        )

    winner_of_row.visit(program, [numbers], keep_latest)
    targets = Addressed(table, range(1), [rows])
    results = Addressed(
        winners._replace(dims=table.dims, strides=(1,) + (0,) * (len(table.dims) - 1)), range(1), [rows]
    )
    [own], updates = Addressed(table, range(1), [numbers]).indices, updates.broadcast_to(targets.shape)

    def write(nest: Nest) -> None:
        with nest.kernel.when(nest.load(results.first, results.shift(nest)) == nest.load(own)):
            nest.store(targets.first, nest.load(updates), targets.shift(nest))

    targets.visit(program, [results.first, own, updates], write)
