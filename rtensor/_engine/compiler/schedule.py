"""The order of work inside a group: elementwise ops and reductions become loops, and loops share stages.

Each node gets a level. A node may share the level, and so the loop, of its operand only if it reads that very
element. Loops over the same rows share a stage if each reads only its own rows of the others. A task then takes a
block of rows through all of them while it is in cache.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple, TypeAlias

from rtensor._engine.compiler import buffers
from rtensor._engine.compiler.fuse import Group
from rtensor._engine.compiler.lookups import GATHERS, Lookup
from rtensor._engine.core.dims import element_count
from rtensor._engine.passes.graph import Node, Value
from rtensor._engine.passes.views import View, Views, data_inputs, known_dims

#: The most nodes in one loop. Longer ones run out of registers, and take long to compile.
LOOP_LIMIT = 96
_SEGMENT_SUM, _MOST_FUSED_TERMS = "UnsortedSegmentSum", 8192


class Member(NamedTuple):
    """A node in a loop. It is evaluated once per element of `shape`, which has no axis of size 1."""

    node: Node
    shape: tuple[int, ...]
    operands: list[View]  # each in that shape
    reduced: tuple[bool, ...]  # for each axis
    #: What a gather reads from. Its operands are the indices.
    lookup: Lookup | None = None

    @classmethod
    def of(cls, node: Node, views: Views) -> Member:
        if node.type in GATHERS:
            lookup = Lookup.of(node, views)
            return cls(node, lookup.first.dims, lookup.indices, (False,) * len(lookup.first.dims), lookup)
        if node.type == _SEGMENT_SUM:
            terms, ids = (views[value].squeezed() for value in node.inputs[:2])
            return cls(node, ids.dims, [terms, ids], (True,) * len(ids.dims))
        reduces = node.definition.reduction is not None
        space = known_dims(node.inputs[0] if reduces else node.outputs[0])
        axes = (
            {axis % len(space) for axis in node.inputs[1].static.entries() or () if axis is not None} if reduces else ()
        )
        operands = [views[value].broadcast_to(space).squeezed() for value in data_inputs(node)]
        return cls(
            node, operands[0].dims, operands, tuple(axis in axes for axis, size in enumerate(space) if size != 1)
        )

    @property
    def rows(self) -> int:
        return self.shape[0] if self.shape else 1

    @property
    def sums_segments(self) -> bool:
        return self.node.type == _SEGMENT_SUM

    @property
    def reduces(self) -> bool:
        return self.sums_segments or self.node.definition.reduction is not None

    @property
    def stands_alone(self) -> bool:
        """A task that sums segments needs tables of its own, so a long sum would hold its neighbours to few tasks."""
        return self.sums_segments and math.prod(self.shape) > _MOST_FUSED_TERMS

    @property
    def finishes_rows(self) -> bool:
        """Whether a row's results are complete when the loop leaves it: only inner axes are reduced, if any."""
        return not any(self.reduced[:1]) and list(self.reduced) == sorted(self.reduced)

    def looks_into(self, producer: Node | None) -> bool:
        """Whether it may read any element of that node's results."""
        return self.lookup is not None and self.lookup.first.source.node is producer

    def spread(self, totals: Value) -> View:
        """An array with an entry for each result, in the loop's shape: its stride is 0 along the reduced axes."""
        kept = tuple(1 if is_reduced else size for size, is_reduced in zip(self.shape, self.reduced, strict=True))
        return View.of(totals, kept).broadcast_to(self.shape)


Loop: TypeAlias = list[Member]
#: Loops over the same rows, or one node with kernels of its own.
Stage: TypeAlias = list[Loop] | Node


def nodes_of(stage: Stage) -> list[Node]:
    return [stage] if isinstance(stage, Node) else [member.node for loop in stage for member in loop]


def is_loop_work(node: Node) -> bool:
    return bool(node.definition.scalar or node.definition.reduction)


def _indexes_elements(node: Node) -> bool:
    """Whether it is a gather, or sums single numbers by segment."""
    if node.type != _SEGMENT_SUM:
        return node.type in GATHERS
    return node.inputs[0].dims == node.inputs[1].dims and element_count(node.inputs[1].dims) != 1


def schedule(group: Group, called: Collection[Node] = (), fuses_indexing: bool = False) -> list[Stage]:
    """Each node in `called` runs on NumPy, and so is a stage of its own."""
    nodes = [node for node in group.nodes if node not in group.commits]
    in_loops = (node for node in nodes if is_loop_work(node) or (fuses_indexing and _indexes_elements(node)))
    members = {node: Member.of(node, group.views) for node in in_loops if node not in called}
    levels = _levels(group, nodes, members)
    by_level: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        by_level[levels[node]].append(node)
    stages: list[Stage] = []
    placed: dict[Node | None, int] = {}
    for _, level in sorted(by_level.items()):
        for loop in _loops([members[node] for node in level if node in members]):
            number = _stage_to_join(loop, stages, placed, members)
            if number is None:
                number = len(stages)
                stages.append([])
            stages[number].append(loop)  # type: ignore[union-attr]
            placed.update((member.node, number) for member in loop)
        for node in (node for node in level if node not in members):
            placed[node] = len(stages)
            stages.append(node)
    for node in filter(group.commits.__contains__, group.nodes):
        stages.append([[Member.of(node, group.views)]] if is_loop_work(node) else node)
    return stages


def _is_same_element(reader: Member | None, producer: Member | None) -> bool:
    """Whether `reader` reads only the element that `producer` has just computed."""
    if reader is None or producer is None or producer.reduces or reader.stands_alone or reader.shape != producer.shape:
        return False
    reads = (view for view in reader.operands if view.source.node is producer.node)
    return all(view.is_whole for view in reads) and not reader.looks_into(producer.node)


def _levels(group: Group, nodes: list[Node], members: dict[Node, Member]) -> dict[Node, int]:
    levels: dict[Node, int] = {}
    for node in nodes:
        producers = (other for x in node.inputs if (other := group.views.source(x).node) in levels)
        steps = (levels[other] + (not _is_same_element(members.get(node), members.get(other))) for other in producers)
        levels[node] = max(steps, default=0)
        if node.bodies or node.definition is buffers.WRITE:  # it writes in place if it is an input's last reader
            others = (other for x in node.inputs for other in group.readers[group.views.source(x)] if other in levels)
            levels[node] = max(levels[other] for other in others if other)
    # So far everything is as early as can be. What only later loops read is better computed there than stored.
    for node, member in reversed(members.items()):
        later = [reader for value in node.outputs for reader in group.readers[value]]
        if later and all(reader and _is_same_element(members.get(reader), member) for reader in later):
            levels[node] = min(levels[reader] for reader in later if reader)
    return levels


def _loops(members: list[Member]) -> Iterator[Loop]:
    """The members of one level, together where they pass on or read the same elements. All scalars are together."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(key: Hashable) -> Hashable:
        while leaders.setdefault(key, key) != key:
            leaders[key] = key = leaders[leaders[key]]
        return key

    for member in members:
        touched = [view.source for view in member.operands if view.is_whole] + member.node.outputs
        keys = [(value, member.shape) for value in touched] if member.shape else [()]
        for key in () if member.stands_alone else keys:
            leaders[leader(key)] = leader(member.node)
    loops: dict[Hashable, Loop] = defaultdict(list)
    for member in members:
        loops[leader(member.node)].append(member)
    for loop in loops.values():
        yield from (loop[start : start + LOOP_LIMIT] for start in range(0, len(loop), LOOP_LIMIT))


def _stage_to_join(
    loop: Loop, stages: list[Stage], placed: dict[Node | None, int], members: dict[Node, Member]
) -> int | None:
    """The last stage that the loop reads from, if it reads only its own rows of that."""
    reads = [(view, node) for member in loop for view in member.operands if (node := view.source.node) in placed]
    number = max((placed[node] for _, node in reads), default=None)
    tables = (member.lookup.first.source.node for member in loop if member.lookup)
    if number is None or loop[0].stands_alone or any(placed.get(node, -1) >= number for node in tables):
        return None
    sources = [(view, members.get(node)) for view, node in reads if node and placed[node] == number]
    fits = all(
        other and other.rows == loop[0].rows and other.finishes_rows and keeps_to_rows(x) for x, other in sources
    )
    return number if fits else None


def keeps_to_rows(view: View) -> bool:
    """Whether each row of the view lies in the same row of its source."""
    if not view.dims:
        return True
    width = View.of(view.source).size // view.dims[0]
    reaches = [(size - 1) * stride for size, stride in zip(view.dims[1:], view.strides[1:], strict=True)]
    return view.strides[0] == width and view.offset + sum(reach for reach in reaches if reach > 0) < width
