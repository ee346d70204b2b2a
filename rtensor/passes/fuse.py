"""Fusion: elementwise ops and reductions become loops, and neighbouring loops become one node.

Each node gets a level. At each level the loops run first, one per shape, and then the nodes that stay as they are.
A node may share the level of its operand only if it reads that very element in the same loop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple, cast

from rtensor.core.dims import is_known
from rtensor.core.opdef import OpDef
from rtensor.passes.graph import Node, PlanGraph, Value
from rtensor.passes.prune import prune

#: The most nodes in one compiled function. Compile time grows faster than the function does.
GROUP_LIMIT = 150


class Operand(NamedTuple):
    """The elements of `source`, seen in the shape `dims`. Inside a loop a reshape costs nothing."""

    source: Value
    dims: tuple[int, ...]


class Member(NamedTuple):
    """A node in a loop. It is evaluated once per element of `space`."""

    node: Node
    operands: list[Operand]
    space: tuple[int, ...]


class Group(NamedTuple):
    """Loops that run one after another, and the values that enter and leave them."""

    loops: list[list[Member]]
    inputs: list[Value]
    outputs: list[Value]


def known_dims(value: Value) -> tuple[int, ...]:
    return cast("tuple[int, ...]", value.dims)


def loop_shape(dims: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in dims if size != 1)


def find_members(graph: PlanGraph, can_compile: Callable[[Member], bool]) -> dict[Node, Member]:
    """The nodes that can go into loops."""
    members = {}
    for node in graph.nodes:
        definition = node.definition
        if (definition.scalar or definition.reduction) and node.is_checked and is_known(node.outputs[0].dims):
            slots = zip(definition.slots(len(node.inputs)), node.inputs, strict=True)
            operands = [Operand(_source(value), known_dims(value)) for slot, value in slots if not slot.decides_shape]
            member = Member(node, operands, operands[0].dims if definition.reduction else known_dims(node.outputs[0]))
            if can_compile(member):
                members[node] = member
    return members


def fuse(graph: PlanGraph, members: dict[Node, Member], compile_group: Callable[[Group], Callable[..., Any]]) -> None:
    """Replace the members by nodes whose kernels `compile_group` makes, which saves calls and passes over memory."""
    readers = _readers(graph)
    levels = _levels(graph, members, readers)
    loops = {node: (levels[node], loop_shape(member.space)) for node, member in members.items()}
    order = sorted(levels, key=lambda node: (levels[node], node not in loops, loops.get(node, ())))
    views = [node for node in graph.nodes if _is_view(node)]
    scheduled: list[Node] = []
    for is_fused, run in groupby(order, members.__contains__):
        nodes = list(run)
        if not is_fused:
            scheduled += nodes
            continue
        for start in range(0, len(nodes), GROUP_LIMIT):
            part = nodes[start : start + GROUP_LIMIT]
            group = _group([[members[node] for node in loop] for _, loop in groupby(part, loops.get)], readers)
            scheduled.append(_fused_node(group, compile_group(group)))
    graph.nodes = list(_with_views(scheduled, views))
    prune(graph)


def _is_view(node: Node) -> bool:
    return node.definition.reshapes and node.is_checked


def _source(value: Value) -> Value:
    while not value.is_constant and value.node and _is_view(value.node):
        value = value.node.inputs[0]
    return value


def _readers(graph: PlanGraph) -> dict[Value, list[Node | None]]:
    """Who reads each value, directly or reshaped. `None` is the run's caller."""
    readers: dict[Value, list[Node | None]] = defaultdict(list)
    for value in graph.exits():
        readers[_source(value)].append(None)
    for node in graph.nodes:
        if not _is_view(node):
            for value in node.inputs:
                readers[_source(value)].append(node)
    return readers


def _is_same_element(reader: Member, producer: Member) -> bool:
    """Whether `reader` needs no more of `producer` than the element in hand."""
    shape = loop_shape(producer.space)
    seen_as = [operand.dims for operand in reader.operands if operand.source.node is producer.node]
    return not producer.node.definition.reduction and all(
        loop_shape(dims) == shape for dims in [reader.space, *seen_as]
    )


def _levels(graph: PlanGraph, members: dict[Node, Member], readers: dict[Value, list[Node | None]]) -> dict[Node, int]:
    levels: dict[Node, int] = {}
    floor = 0  # nodes outside loops keep their order, and with it the order of effects and errors
    for node in graph.nodes:
        if _is_view(node):
            continue
        producers = [other for value in node.inputs if (other := _source(value).node) in levels]
        if node in members:
            shared = {
                other for other in producers if other in members and _is_same_element(members[node], members[other])
            }
            levels[node] = max((levels[other] + (other not in shared) for other in producers), default=0)
        else:
            levels[node] = floor = max([floor, *map(levels.__getitem__, producers)])
    # So far everything is as early as can be. What only later loops read is better computed there than stored.
    for node, member in reversed(members.items()):
        later = [reader for value in node.outputs for reader in readers[value]]
        if later and all(reader in members and _is_same_element(members[reader], member) for reader in later):
            levels[node] = min(levels[reader] for reader in later if reader)
    return levels


def _group(loops: list[list[Member]], readers: dict[Value, list[Node | None]]) -> Group:
    inside = {member.node: member for loop in loops for member in loop}
    sources = dict.fromkeys(operand.source for member in inside.values() for operand in member.operands)
    inputs = [value for value in sources if value.node not in inside and not value.is_constant]
    outputs = [value for node in inside for value in node.outputs if any(r not in inside for r in readers[value])]
    return Group(loops, inputs, outputs)


def _fused_node(group: Group, kernel: Callable[..., Any]) -> Node:
    definition = OpDef(
        "Fused", (), lambda *inputs: [value.dims for value in group.outputs], kernel, outputs=("T", ...), allocates=True
    )
    return Node(definition, group.inputs, {}, group.loops[0][0].node.op, is_checked=True, outputs=group.outputs)


def _with_views(nodes: list[Node], views: list[Node]) -> Iterator[Node]:
    """`nodes`, with each reshape right after the node that makes its source. Those that only loops read are dead."""
    made = {value for node in nodes for value in node.outputs}
    following: dict[Value | None, list[Node]] = defaultdict(list)
    for view in views:
        source = _source(view.inputs[0])
        following[source if source in made else None].append(view)
    yield from following[None]
    for node in nodes:
        yield node
        for value in node.outputs:
            yield from following[value]
