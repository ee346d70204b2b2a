"""Sums of single numbers by segment, as in the gradient of a group's effect.

An addition to a total in memory has to wait for the one before it, which for sorted ids is the very last. So long
segments are summed in several tables by turns. Sizes alone decide how, and any number of threads gives the same bits.
"""

from __future__ import annotations

import operator

from rtensor._engine.compiler import indexing, scalars
from rtensor._engine.compiler.copies import fill
from rtensor._engine.compiler.cpu.loops import combine_parts
from rtensor._engine.compiler.cpu.nests import Split
from rtensor._engine.compiler.ir import Pointer, Register
from rtensor._engine.compiler.kernel import Kernel
from rtensor._engine.compiler.nests import merged_axes
from rtensor._engine.compiler.program import Program, temporary
from rtensor._engine.core import dtypes
from rtensor._engine.passes.graph import Node
from rtensor._engine.passes.views import View, Views

_TABLES = 4
#: Several tables pay from this many terms for each segment, on average; and a task with tables of its own, from this.
_TERMS_FOR_TABLES, _TERMS_FOR_TASK = 8, 64


def write_segment_sum(program: Program, node: Node, views: Views) -> None:
    (terms, ids), result = map(views.__getitem__, node.inputs[:2]), View.of(node.outputs[0])
    if program.is_gpu or terms.dims != ids.dims or len(axes := merged_axes([terms, ids])) != 1:
        indexing.write_segment_sum(program, node, views)
        return
    [(axis, count)], kernel = axes.items(), Kernel()
    split = Split.of(count, 8 * count, _TERMS_FOR_TASK * result.size)
    tables = _TABLES if count >= _TERMS_FOR_TABLES * result.size else 1
    parts = temporary(result.dtype, split.tasks * tables, result.size) if tables > 1 else result
    segments, first = kernel.number(result.size), kernel.task * kernel.number(split.rows_per_task)
    last = scalars.minimum(first + kernel.number(split.rows_per_task), kernel.number(count))
    totals = kernel.output(parts) + kernel.task * tables * segments
    term_at, id_at = kernel.input(terms), kernel.input(ids)
    term_step, id_step = (1 if x.strides[axis] == 1 else kernel.number(x.strides[axis]) for x in (terms, ids))

    def read(position: Register, later: int) -> tuple[Register, Register]:
        segment = scalars.cast((id_at + position * id_step)[later * id_step], dtypes.int64)
        return segment, (term_at + position * term_step)[later * term_step]

    def add(table: Pointer, segment: Register, term: Register) -> None:
        with kernel.block() as leave_if:
            with kernel.when(
                scalars.cast(segment, dtypes.uint64) >= scalars.cast(segments, dtypes.uint64), rarely=True
            ):
                kernel.require(segment < 0)
                leave_if(kernel.constant(True, dtypes.bool))
            table[segment] += term

    middle = last - ((last - first) & (_TABLES - 1))
    with kernel.count(first, middle, _TABLES) as position:
        for turn, pair in enumerate([read(position, later) for later in range(_TABLES)]):
            add(totals + turn % tables * segments, *pair)
    with kernel.count(middle, last) as position:
        add(totals, *read(position, 0))
    fill(program, parts, 0)
    program.add_stage([kernel], split.tasks)
    if tables > 1:
        combine_parts(program, result.source, parts, operator.add)
