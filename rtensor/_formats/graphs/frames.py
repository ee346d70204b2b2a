"""Where each node lies in TensorFlow 1's control flow, which a file spells with Switch, Merge, Enter and Exit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from rtensor._engine.core.body import DEEPEST
from rtensor._engine.core.walks import reachable
from rtensor._formats.graphs.building import IN_GRADIENT, blaming
from rtensor._formats.graphs.nodes import Endpoint, Node, by_name


class Branch(NamedTuple):
    """The side of a cond that runs when `predicate` has this value."""

    predicate: Endpoint
    holds: bool


#: The branches and the loops, by frame name, that a node is in, outermost first.
Place: TypeAlias = tuple[Branch | str, ...]

#: With these, the gradient of a loop keeps and finds the values of each turn.
_OF_GRADIENTS = ("StackPush", "StackPop", "ControlTrigger", "TensorArrayGrad")
_IRREGULAR = "is part of control flow that neither tf.cond nor tf.while_loop builds, which rtensor cannot run"
_INPUT_COUNTS = {"Switch": 2, "Enter": 1, "Exit": 1, "NextIteration": 1, "LoopCond": 1, "Identity": 1}


def kind(node: Node) -> str:
    return node.op.removeprefix("Ref")


class Frames:
    def __init__(self, nodes: Mapping[str, Node], readers: Mapping[str, list[Node]]) -> None:
        self._nodes = nodes
        self.places: dict[str, Place] = {}
        #: Why each node that cannot be raised cannot. The nodes that depend on it in its frames are here too.
        self.cut: dict[str, str] = {}
        #: The Merge of each variable of each loop, and the loop's Exits, by the place of its body.
        self.variables: dict[Place, list[Node]] = defaultdict(list)
        self.exits: dict[Place, list[Node]] = defaultdict(list)
        #: For a node that passes a tensor on as it is, where that tensor was made.
        self._origins: dict[str, Endpoint] = {}
        for node in nodes.values():
            with blaming(node):
                self._locate(node)
        self._spread_cuts(readers)
        for node in (node for node in nodes.values() if node.name not in self.cut):
            if kind(node) == "Exit":
                self.exits[self.place_of(node.inputs[0])].append(node)
            elif self.is_loop_variable(node):
                self.variables[self.places[node.name]].append(node)
        entries = self._entries()
        waits = {node.name: entries[place] for place, exits in self.exits.items() for node in exits}
        #: The nodes, so that all that a loop takes in comes before any of its Exits.
        self.order = list(by_name(nodes.values(), waits).values()) if waits else list(nodes.values())

    def is_loop_variable(self, node: Node) -> bool:
        kinds = [kind(self._nodes[x.node]) for x in node.inputs] if kind(node) == "Merge" else []
        return sorted(kinds) == ["Enter", "NextIteration"]

    def is_branching(self, node: Node) -> bool:
        """Whether this is the Switch of a cond, and not of a loop."""
        return kind(node) == "Switch" and self._nodes[node.inputs[1].node].op != "LoopCond"

    def is_pivot(self, node: Node) -> bool:
        """Whether this is a cond's own predicate within a branch, which ops without inputs wait for."""
        switch = self._nodes[node.inputs[0].node] if node.op == "Identity" else node
        return self.is_branching(switch) and self._origin(switch.inputs[0]) == self._origin(switch.inputs[1])

    def place_of(self, endpoint: Endpoint) -> Place:
        node, place = self._nodes[endpoint.node], self.places[endpoint.node]
        return (
            (*place, Branch(self._origin(node.inputs[1]), bool(endpoint.output))) if self.is_branching(node) else place
        )

    def _origin(self, endpoint: Endpoint) -> Endpoint:
        return self._origins.get(endpoint.node, endpoint)

    def _locate(self, node: Node) -> None:
        if len(node.inputs) != _INPUT_COUNTS.get(kind(node), len(node.inputs)):
            raise ValueError(f"It has {len(node.inputs)} inputs.")
        if (
            node.op == "Identity"
            or self.is_branching(node)
            or (kind(node) == "Enter" and node.attrs.get("is_constant"))
        ):
            self._origins[node.name] = self._origin(node.inputs[0])
        places = [self.place_of(x) for x in node.inputs if x.node in self.places]
        waited = [self.places[name] for name in node.controls if name in self.places]
        place: Place = max(places + waited, key=len, default=())
        is_regular = all(place[: len(other)] == other for other in places + waited)
        if kind(node) == "Merge" and not self.is_loop_variable(node):
            is_regular, place = len(node.inputs) == 2 and _are_opposite(places), place[:-1]
        elif kind(node) == "Enter":
            place = (*place, str(node.attrs.get("frame_name")))
        elif kind(node) == "Exit":
            is_regular, place = is_regular and self._leaves_loop(node), place[:-1]
        if len(place) > DEEPEST:
            raise ValueError(f"It is inside control flow that is nested more than {DEEPEST} deep.")
        self.places[node.name] = place
        if place and node.op.startswith(_OF_GRADIENTS):
            self.cut[node.name] = IN_GRADIENT
        elif not is_regular:
            self.cut[node.name] = _IRREGULAR

    def _entries(self) -> dict[Place, list[str]]:
        """The Enters that each loop needs. One that only serves the stored gradient may wait for the loop's results."""
        ends = (node.name for members in (*self.exits.values(), *self.variables.values()) for node in members)
        needed = reachable(ends, lambda name: [x for x in self._nodes[name].sources if x not in self.cut])
        entries = defaultdict(list)
        for name, node in self._nodes.items():
            if name in needed and kind(node) == "Enter":
                entries[self.places[name]].append(name)
        return entries

    def _leaves_loop(self, node: Node) -> bool:
        switch = self._nodes[node.inputs[0].node]
        is_switch = kind(switch) == "Switch" and not self.is_branching(switch)
        return is_switch and self.is_loop_variable(self._nodes[switch.inputs[0].node])

    def _spread_cuts(self, readers: Mapping[str, list[Node]]) -> None:
        """A gradient's frames are irregular too, so that reason goes first."""
        causes, self.cut = self.cut, {}
        for reason in (IN_GRADIENT, _IRREGULAR):
            pending = [name for name in causes if causes[name] == reason]
            while pending:
                if (name := pending.pop()) not in self.cut:
                    self.cut[name] = reason
                    pending += (reader.name for reader in readers[name] if self.places[name])


def _are_opposite(places: list[Place]) -> bool:
    if len(places) != 2 or not (places[0] and isinstance(last := places[0][-1], Branch)):
        return False
    return places[1] == (*places[0][:-1], last._replace(holds=not last.holds))
