"""Fusion: the nodes that can be compiled become as few groups as the others allow, and each group one node."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from rtensor._engine.core.opdef import OpDef
from rtensor._engine.core.operation import Operation
from rtensor._engine.passes.graph import Node, PlanGraph, Value
from rtensor._engine.passes.overwriting import overwritable
from rtensor._engine.passes.parts import Part
from rtensor._engine.passes.prune import prune
from rtensor._engine.passes.views import Views, data_inputs

Readers = dict[Value, list[Node | None]]


class Group(NamedTuple):
    """Nodes that run in one native call, and the values that enter and leave them."""

    nodes: list[Node]
    inputs: list[Value]
    outputs: list[Value]
    #: The updates of variables that nothing in the run reads. They come last, each in a loop of its own.
    commits: Collection[Node]
    #: For each result of a commit that overwrites the variable's array, that input.
    overwritten: dict[Value, Value]
    #: A group that overwrites any commits the run. These are the variables that then take one of its outputs, by place.
    assigned: dict[Operation, int]
    views: Views
    #: Who reads each value, directly or through views. `None` is the run's caller.
    readers: Readers
    #: In a timed group, the results that would otherwise overwrite their variables. The copies for them are not timed.
    copied_for_timing: Collection[Value] = ()

    def arrays(self) -> list[list[Value]]:
        """For each input and output, the values that its array holds: itself, and any result that overwrites it."""
        successors = {old: [new] for new, old in self.overwritten.items()}
        return [[value, *successors.get(value, [])] for value in self.inputs + self.outputs]


class GroupCompiler(Protocol):
    def compile_group(self, group: Group, parts: list[Part] | None) -> Callable[..., Any]: ...


def compile_groups(
    graph: PlanGraph, compiler_of: Callable[[Node], GroupCompiler | None], parts: list[Part] | None
) -> None:
    """Replace the nodes that have a compiler by groups, which saves calls and passes over memory.

    The same is done in the bodies of those that have none and are not deferred. The last group may overwrite variables.
    """
    targets = {node: compiler for node in graph.nodes if (compiler := compiler_of(node))}
    for body in (body for node in graph.nodes if node not in targets and not node.is_deferred for body in node.bodies):
        compile_groups(body, compiler_of, parts)
    views = Views(graph.nodes)
    nodes = [node for node in graph.nodes if node not in views.nodes]
    compiled = {node: targets[node] for node in nodes if node in targets}
    graph.kept = [value for value in graph.kept if views.source(value).node not in compiled]
    readers = _readers(graph.exits(), nodes, views)
    updates = (node for node in compiled if node.definition.writes)
    commits = {node for node in updates if not any(reader for value in node.outputs for reader in readers[value])}
    phases = _phases(nodes, compiled, commits, views)
    overwritten = {}
    if commits and _needs_no_copy_after(set(phases[-1]), graph, views):
        overwritten = overwritable(graph, commits.intersection(phases[-1]), reading_late=commits, compiled=compiled)

    copied: Collection[Value] = ()
    if parts is not None:  # a timed group returns to Python after each stage, so it could not commit all at once
        copied, overwritten = set(overwritten), {}

    scheduled: list[Node] = []
    for phase in phases:
        if phase[0] not in compiled:
            scheduled += phase
            continue
        inside = set(phase)
        sources = dict.fromkeys(views.source(value) for node in phase for value in data_inputs(node))
        inputs = [value for value in sources if value.node not in inside and not value.is_constant]
        leaving = [value for node in phase for value in node.outputs if not inside.issuperset(readers[value])]
        outputs = [value for value in leaving if value not in overwritten]
        group = Group(phase, inputs, outputs, commits & inside, {}, {}, views, readers, copied)
        if overwritten and phase is phases[-1]:
            places = {value: place for place, value in enumerate(outputs)}
            assigned = {variable: places[value] for variable, value in graph.writes.items() if value in places}
            group = group._replace(overwritten=overwritten, assigned=assigned)
        scheduled.append(_fused_node(group, compiled[phase[0]].compile_group(group, parts)))
    graph.committer = scheduled[-1] if overwritten else None
    graph.nodes = list(_with_views(scheduled, views))
    graph.replace_exits(overwritten)
    prune(graph)


def whole_group(body: PlanGraph) -> Group:
    """All of a body as one group, whose stages go among those of the group that its node is in."""
    views = Views(body.nodes)
    nodes = [node for node in body.nodes if node not in views.nodes]
    return Group(nodes, body.feeds, [], (), {}, {}, views, _readers(filter(None, body.results), nodes, views))


def _needs_no_copy_after(group: set[Node], graph: PlanGraph, views: Views) -> bool:
    """Whether each new value of a variable that the group makes is an array of its own, so that it can commit them."""
    owners = Counter(value for value in graph.writes.values() if views.source(value).node in group)
    return all(count == 1 and value.node in group for value, count in owners.items())


def _readers(exits: Iterable[Value], nodes: list[Node], views: Views) -> Readers:
    readers: Readers = defaultdict(list)
    for value in exits:
        readers[views.source(value)].append(None)
    for node in nodes:
        for value in node.inputs:
            readers[views.source(value)].append(node)
    return readers


def _phases(nodes: list[Node], compiled: Mapping[Node, object], commits: set[Node], views: Views) -> list[list[Node]]:
    """Split the nodes into phases, each of which runs on NumPy or on one compiled target.

    The phases cycle through NumPy and the targets. Commits come last, when nothing is left that could fail.
    """
    cycle = {target: place for place, target in enumerate(dict.fromkeys([None, *compiled.values()]))}

    def next_phase(number: int, node: Node) -> int:
        """The first phase from `number` on that runs on the node's target."""
        return number + (cycle[compiled.get(node)] - number) % len(cycle)

    numbers: dict[Node | None, int] = {}
    last_on_numpy = 0  # NumPy's nodes keep their order, and with it the order of effects and errors
    for node in nodes:
        earliest = max((numbers.get(views.source(value).node, 0) for value in node.inputs), default=0)
        if node in compiled:
            numbers[node] = next_phase(earliest, node)
        else:
            numbers[node] = last_on_numpy = next_phase(max(last_on_numpy, earliest), node)
    last = max(numbers.values(), default=0)
    phases = defaultdict(list)
    for node in nodes:
        phases[next_phase(last, node) if node in commits else numbers[node]].append(node)
    return [phases[number] for number in sorted(phases)]


def _fused_node(group: Group, kernel: Callable[..., Any]) -> Node:
    definition = OpDef(
        "Fused", (), lambda *inputs: [value.dims for value in group.outputs], kernel, outputs=("T", ...),
        has_effects=True, allocates=True,
    )  # fmt: skip
    return Node(definition, group.inputs, {}, group.nodes[0].op, is_checked=True, outputs=group.outputs)


def _with_views(nodes: list[Node], views: Views) -> Iterator[Node]:
    """`nodes`, with each view right after the node that makes its source. Those that only groups read are dead."""
    made = {value for node in nodes for value in node.outputs}
    following: dict[Value | None, list[Node]] = defaultdict(list)
    for view, source in views.nodes.items():
        following[source if source in made else None].append(view)
    yield from following[None]
    for node in nodes:
        yield node
        for value in node.outputs:
            yield from following[value]
