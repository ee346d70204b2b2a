"""Sharing out a recurrent loop's turn by the rows of its batch.

Each thread takes its own rows through the products, the elementwise work and the reads and writes of lists, all in one
stage. So the threads meet once or twice in a turn, and a row stays in the cache of one core from turn to turn.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rtensor._engine.compiler.cpu import panels
from rtensor._engine.compiler.cpu.nests import Split
from rtensor._engine.compiler.cpu.product_kernel import Product
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.schedule import Stage, keeps_to_rows, nodes_of
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, known_array

#: Every task reads all the weights. That is cheap if they stay in cache, or else beside so many rows.
_CACHED_BYTES, _ROWS_FOR_LARGE_WEIGHTS = 2**20, 8
#: A block of no more rows stays in cache through a turn, which pays on one thread too.
_MOST_ROWS = 64
_READS, _WRITES = ("HandleLoad", "ListRead", "Pick"), ("HandleStore", "ListWrite")


class Phase(NamedTuple):
    stages: list[Stage]
    #: Whether they run as one stage, in which each task has a block of rows.
    is_by_rows: bool


class RowBlocks:
    """The stages of a turn in phases, which alternate between those that go by rows and the others."""

    def __init__(self, body: Group, stages: Sequence[Stage], products: Mapping[Node, Product], rows: int) -> None:
        self._body, self._products, self._rows = body, products, rows
        self._numbers: dict[Node | None, int] = {}  # the phase of each node, which is odd if it goes by rows
        self._reads: dict[Node | None, list[View]] = {}  # for those, the operands whose first axis is the rows
        phases: dict[int, list[Stage]] = defaultdict(list)
        for stage in self._with_loops_apart(stages):
            phases[self._place(stage)].append(stage)
        self.phases = [Phase(phases[number], number % 2 == 1) for number in sorted(phases)]

    def _with_loops_apart(self, stages: Sequence[Stage]) -> Iterator[Stage]:
        for stage in stages:
            if isinstance(stage, Node) or not any(self._operands([loop]) for loop in stage):
                yield stage
            else:
                yield from ([loop] for loop in stage)

    def _operands(self, stage: Stage) -> dict[Node, list[View]] | None:
        """What each node reads row by row; `None` if the stage cannot go by rows."""
        if not isinstance(stage, Node):
            members = [member for loop in stage for member in loop]
            fits = all(x.rows == self._rows and x.finishes_rows and not x.lookup for x in members)
            return {member.node: member.operands for member in members} if fits else None
        if stage in self._products:
            left = self._products[stage].left
            return {stage: [left]} if left.dims[0] == self._rows else None
        if (copied := _copied(stage, self._body.views)) is None:
            return None
        squeezed = [view.squeezed() for view in copied]
        fits = all(x.dims[:1] == (self._rows,) and (len(x.dims) == 1 or x.strides[-1] in (0, 1)) for x in squeezed)
        return {stage: [] if stage.type in _READS else squeezed} if fits else None

    def _place(self, stage: Stage) -> int:
        nodes, operands, source = nodes_of(stage), self._operands(stage), self._body.views.source
        self._reads.update((operands or {}).items())
        earliest = 0
        for node in nodes:
            for value in map(source, node.inputs):
                if value.node in self._numbers:
                    has_rows = value.node and value.node.type not in _WRITES and self.reads_by_rows(node, value)
                    number = self._numbers[value.node]
                    earliest = max(earliest, number + (number % 2 and not has_rows))
            overwritten = node.inputs if node.bodies else node.inputs[:1] if node.type == "ListWrite" else []
            for reader in (reader for value in overwritten for reader in self._body.readers[source(value)]):
                number = self._numbers.get(reader, 0)
                earliest = max(earliest, number + number % 2)
        number = earliest + (earliest % 2 != bool(operands))
        self._numbers.update(dict.fromkeys(nodes, number))
        return number

    def reads_by_rows(self, node: Node | None, value: Value) -> bool:
        views = [view for view in self._reads.get(node, ()) if view.source is value]
        return len(views) == self._body.readers[value].count(node) and all(map(keeps_to_rows, views))


def _copied(node: Node, views: Views) -> list[View] | None:
    """The arrays that a node copies whole, if that is all it does but for checking an index."""
    if node.type in _READS:
        return [View.of(node.outputs[0])]
    if node.type in _WRITES:
        return [views[node.inputs[2]]]
    if node.type == "ConcatV2":
        dims = View.of(node.outputs[0]).dims
        is_beside = dims[0] > 1 and known_array(node.inputs[-1]).item() % len(dims) > 0
        return [views[part] for part in node.inputs[:-1]] if is_beside else None
    return None


def share_rows(products: Sequence[Product], threads: int) -> tuple[int, Split] | None:
    """The rows of the batch and their blocks, if a turn with these packed products gains from them."""
    if not products:
        return None
    rows = max(products, key=panels.work_of).result.dims[0]
    own = [product for product in products if product.result.dims[0] == rows]
    tasks = max(min(threads, sum(map(panels.work_of, own)) // panels.TASK_WORK), 1)
    share = min(panels.rows_for_each(rows, tasks), _MOST_ROWS)
    is_large = sum(x.right.size * x.right.dtype.size for x in own) > _CACHED_BYTES
    if share >= rows or (is_large and share < _ROWS_FOR_LARGE_WEIGHTS):
        return None
    return rows, Split(share, math.ceil(rows / share))
