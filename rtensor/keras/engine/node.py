"""How layers are connected. A `Node` is one call of a layer on tensors that come from `Input`."""

from __future__ import annotations

from typing import Any, NamedTuple

from rtensor._engine.core import nest
from rtensor._engine.core.shape import as_dims


class KerasHistory(NamedTuple):
    """Where a tensor comes from. It is the tensor's `_keras_history`."""

    layer: Any
    node_index: int
    tensor_index: int

    @property
    def node(self) -> Node:
        node: Node = self.layer._inbound_nodes[self.node_index]
        return node


def history_of(x: Any) -> KerasHistory | None:
    """The package Keras 2 marks its own tensors with a plain tuple, which does not count."""
    history = getattr(x, "_keras_history", None)
    return history if isinstance(history, KerasHistory) else None


def mask_of(x: Any) -> Any:
    return getattr(x, "_keras_mask", None)


def _shape_of(x: Any) -> tuple[int | None, ...] | None:
    return as_dims(getattr(x, "shape", None))


class Node:
    """Making one enters it in the lists of the layers on both sides."""

    def __init__(
        self,
        outbound_layer: Any,
        inbound_layers: Any,
        node_indices: Any,
        tensor_indices: Any,
        input_tensors: Any,
        output_tensors: Any,
        arguments: dict[str, Any] | None = None,
    ) -> None:
        self.outbound_layer, self.inbound_layers = outbound_layer, inbound_layers
        self.node_indices, self.tensor_indices = node_indices, tensor_indices
        self.input_tensors, self.output_tensors, self.arguments = input_tensors, output_tensors, arguments
        self.input_shapes = nest.map_structure(_shape_of, input_tensors)
        self.output_shapes = nest.map_structure(_shape_of, output_tensors)
        for layer in nest.flatten(inbound_layers):
            layer._outbound_nodes.append(self)
        outbound_layer._inbound_nodes.append(self)

    def iterate_inbound(self, include_arguments: bool = False) -> list[tuple[Any, int, int, Any]]:
        """For each tensor that the call took: the layer, node index and tensor index of its maker, and the tensor."""
        columns = self.inbound_layers, self.node_indices, self.tensor_indices, self.input_tensors
        found = list(zip(*map(nest.flatten, columns), strict=False))
        if include_arguments:
            found += [(*history, x) for x in nest.flatten(self.arguments) if (history := history_of(x))]
        return found

    def get_config(self) -> dict[str, Any]:
        return {
            "outbound_layer": self.outbound_layer.name,
            "inbound_layers": nest.map_structure(lambda layer: layer.name, self.inbound_layers),
            "node_indices": self.node_indices,
            "tensor_indices": self.tensor_indices,
        }


class Connected:
    """The part of a layer that tells of its nodes."""

    _name: str
    _inbound_nodes: list[Node]
    _outbound_nodes: list[Node]

    @property
    def inbound_nodes(self) -> list[Node]:
        return self._inbound_nodes

    @property
    def outbound_nodes(self) -> list[Node]:
        return self._outbound_nodes

    def _add_inbound_node(self, input_tensors: Any, output_tensors: Any, arguments: Any = None) -> Node:
        def column(index: int) -> Any:
            return nest.map_structure(lambda x: x._keras_history[index], input_tensors)

        node = Node(self, column(0), column(1), column(2), input_tensors, output_tensors, arguments)
        for index, y in enumerate(nest.flatten(output_tensors)):
            y._keras_history = KerasHistory(self, len(self._inbound_nodes) - 1, index)
        return node

    def _at_node(self, node_index: int, attribute: str) -> Any:
        if not self._inbound_nodes:
            raise RuntimeError(f"Layer {self._name} has never been called on the tensors of an Input.")
        if node_index >= len(self._inbound_nodes):
            raise ValueError(f"Layer {self._name} has no node {node_index}: it has {len(self._inbound_nodes)}.")
        found = getattr(self._inbound_nodes[node_index], attribute)
        return found[0] if isinstance(found, list) and len(found) == 1 else found

    def _first_node(self) -> Node:
        if not self._inbound_nodes:
            raise AttributeError(f"Layer {self._name} is not connected: it has never been called on an Input.")
        return self._inbound_nodes[0]

    def _one_shape(self, side: str) -> Any:
        first = getattr(self._first_node(), f"{side}_shapes")
        if any(getattr(node, f"{side}_shapes") != first for node in self._inbound_nodes):
            raise AttributeError(f"Layer {self._name} has several {side} shapes. Use get_{side}_shape_at(node_index).")
        return first

    def get_input_at(self, node_index: int) -> Any:
        return self._at_node(node_index, "input_tensors")

    def get_output_at(self, node_index: int) -> Any:
        return self._at_node(node_index, "output_tensors")

    def get_input_shape_at(self, node_index: int) -> Any:
        return self._at_node(node_index, "input_shapes")

    def get_output_shape_at(self, node_index: int) -> Any:
        return self._at_node(node_index, "output_shapes")

    def get_input_mask_at(self, node_index: int) -> Any:
        return nest.map_structure(mask_of, self.get_input_at(node_index))

    def get_output_mask_at(self, node_index: int) -> Any:
        return nest.map_structure(mask_of, self.get_output_at(node_index))

    @property
    def input(self) -> Any:
        """What the first call took."""
        self._first_node()
        return self.get_input_at(0)

    @property
    def output(self) -> Any:
        """What the first call gave."""
        self._first_node()
        return self.get_output_at(0)

    @property
    def input_shape(self) -> Any:
        return self._one_shape("input")

    @property
    def output_shape(self) -> Any:
        return self._one_shape("output")

    @property
    def input_mask(self) -> Any:
        return nest.map_structure(mask_of, self.input)

    @property
    def output_mask(self) -> Any:
        return nest.map_structure(mask_of, self.output)
