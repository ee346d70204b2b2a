"""The nodes that lie between a functional model's inputs and outputs, in the order in which Keras lists them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from rtensor._engine.core import nest
from rtensor.keras.engine.node import Node, history_of


def _node_of(x: Any) -> Node:
    node: Node = x._keras_history.node
    return node


def _sources(node: Node) -> list[Node]:
    return [layer._inbound_nodes[index] for layer, index, _, _ in node.iterate_inbound(include_arguments=True)]


def _walk(outputs: Sequence[Any]) -> tuple[list[Node], list[Node]]:
    """The nodes behind these tensors, depth first: in the order of arrival at them, and in that of leaving them."""
    arrived: dict[Node, None] = {}
    left: list[Node] = []
    stack = [(_node_of(y), False) for y in reversed(outputs)]
    while stack:
        node, is_done = stack.pop()
        if is_done:
            left.append(node)
        elif node not in arrived:
            arrived[node] = None
            stack += [(node, True), *((source, False) for source in reversed(_sources(node)))]
    return list(arrived), left


def get_source_inputs(tensor: Any, layer: Any = None, node_index: int | None = None) -> Any:
    """The tensors of `Input` that this one is computed from."""
    if not history_of(tensor):
        return tensor
    return [x for node in _walk([tensor])[0] if not _sources(node) for x in nest.flatten(node.input_tensors)]


class Topology:
    """A node's depth is its distance from the outputs. Files list layers by depth, so their order is fixed."""

    def __init__(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        self.inputs = list(inputs)
        arrived, left = _walk(outputs)
        self.depths: dict[Node, int] = {}
        layer_depths: dict[Any, int] = {}
        for node in reversed(left):
            depth = max(self.depths.get(node, 0), layer_depths.get(node.outbound_layer, 0))
            self.depths[node] = layer_depths[node.outbound_layer] = depth
            for source in _sources(node):
                self.depths[source] = max(self.depths.get(source, 0), depth + 1)
        unused = [node for node in map(_node_of, inputs) if node not in self.depths]
        self.depths |= dict.fromkeys(unused, 0)
        layers = dict.fromkeys(node.outbound_layer for node in (*unused, *arrived))
        self.layers = sorted(layers, key=lambda layer: -layer_depths.get(layer, 0))
        #: In an order in which they can run.
        self.nodes = sorted(self.depths, key=lambda node: -self.depths[node])
        self._check()

    def _check(self) -> None:
        given = set(map(_node_of, self.inputs))
        for node in self.nodes:
            if not _sources(node) and node not in given:
                users = [other.outbound_layer.name for other in self.nodes if node in _sources(other)]
                raise ValueError(
                    f"Graph disconnected: the model needs the input {node.outbound_layer.name}"
                    f"{f', for layer {users[0]}' if users else ''}, but its inputs are "
                    f"{[_node_of(x).outbound_layer.name for x in self.inputs]}."
                )
        for name, count in Counter(layer.name for layer in self.layers).items():
            if count > 1:
                raise ValueError(f'The name "{name}" is used {count} times in the model. Layers need distinct names.')

    def extend(self, tensors: Sequence[Any]) -> None:
        """Take in the nodes behind further tensors, such as losses. They come last, at depths below 0."""
        branch = Topology(self.inputs, tensors)
        for node in branch.nodes:
            if node not in self.depths:
                self.depths[node] = min(0, *(self.depths[source] for source in _sources(node))) - 1
                self.nodes.append(node)
        self.layers = list(dict.fromkeys([*self.layers, *branch.layers]))

    def side_outputs(self) -> list[Any]:
        """What `extend` has added."""
        return [y for node in self.nodes if self.depths[node] < 0 for y in nest.flatten(node.output_tensors)]

    def nodes_by_depth(self) -> dict[int, list[Node]]:
        grouped = defaultdict(list)
        for node, depth in self.depths.items():
            grouped[depth].append(node)
        return grouped

    def evaluate(self, values: Sequence[Any], apply: Callable[[Node, Any, dict[str, Any]], Any]) -> Callable[..., Any]:
        """Pass a value for each input through the nodes, by `apply(node, inputs, arguments)`.

        The result is a function from a nest of the model's tensors to their values.
        """
        known = {id(x): value for x, value in zip(self.inputs, values, strict=True)}

        def values_of(tensors: Any) -> Any:
            return nest.ANY_KEYS.map(lambda x: known.get(id(x), x), tensors)

        for node in self.nodes:
            if node.inbound_layers:
                results = apply(node, values_of(node.input_tensors), values_of(node.arguments or {}))
                known.update(zip(map(id, nest.flatten(node.output_tensors)), nest.flatten(results), strict=False))
        return values_of
