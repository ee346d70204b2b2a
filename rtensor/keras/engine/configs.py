"""The config of a functional model: its layers, and for each call of one, where the tensors came from.

A tensor is named by a list: its layer's name, the number of that layer's call, and its place among the outputs.
"""

from __future__ import annotations

import copy
import json
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.conversion import is_tensor
from rtensor._engine.core.dtypes import DType
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.shape import Dimension, TensorShape
from rtensor._engine.core.tensor import Tensor
from rtensor.keras import backend
from rtensor.keras.engine.node import Node, history_of
from rtensor.keras.utils import serialize_keras_object

KERAS_VERSION = "2.2.4-tf"


def _is_reference(item: Any) -> bool:
    is_short_list = isinstance(item, list | tuple) and len(item) in (3, 4)
    return is_short_list and isinstance(item[0], str) and all(type(number) is int for number in item[1:3])


_REFERENCES = nest.Nesting(lambda item: nest.is_nested(item) and not _is_reference(item))


def is_learning_phase(x: Any) -> bool:
    return type(x) is Tensor and x.op.name.startswith("keras_learning_phase")


def json_form(item: Any) -> Any:
    """What JSON can hold of a config's value."""
    if hasattr(item, "get_config") or (callable(item) and hasattr(item, "__name__")):
        return serialize_keras_object(item)
    match item:
        case np.ndarray() | np.generic():
            return item.tolist()
        case Dimension():
            return item.value
        case TensorShape():
            return item.as_list()
        case DType():
            return item.name
        case bytes():
            return item.decode()
        case Mapping():
            return dict(item)
    raise TypeError(f"A config cannot be written as JSON, because it holds {item!r}.")


def _first_number(layer: Any) -> int:
    """A functional model has a node of its own, which comes before those of its calls."""
    return int(getattr(layer, "_is_graph_network", False))


def describe(network: Any) -> dict[str, Any]:
    nodes_of = {x: [node for node in x._inbound_nodes if node in network._topology.depths] for x in network.layers}
    numbers = {node: n for layer, nodes in nodes_of.items() for n, node in enumerate(nodes, _first_number(layer))}

    def reference(x: Any) -> list[Any]:
        return [x._keras_history.layer.name, numbers[x._keras_history.node], x._keras_history.tensor_index]

    def references(tensors: Any, *extra: Any) -> Any:
        return nest.map_structure(lambda x: [*reference(x), *extra], tensors if nest.is_nested(tensors) else [tensors])

    def argument(x: Any) -> Any:
        if history_of(x):
            return reference(x)
        if is_learning_phase(x):
            return None
        return np.asarray(backend.get_value(x)).tolist() if is_tensor(x) or isinstance(x, np.ndarray) else x

    def arguments(node: Node) -> dict[str, Any]:
        plain: dict[str, Any] = nest.map_structure(argument, node.arguments or {})
        try:
            json.dumps(plain)
        except TypeError:
            complaint = "The config leaves out the arguments %s of layer %s, which JSON cannot hold."
            logging.getLogger("tensorflow").warning(complaint, plain, node.outbound_layer.name)
            return {}
        return plain

    entries = [
        {
            "name": layer.name,
            **serialize_keras_object(layer),
            "inbound_nodes": [references(x.input_tensors, arguments(x)) for x in nodes if x.inbound_layers],
        }
        for layer, nodes in nodes_of.items()
    ]
    ends = {"input_layers": references(network._nested_inputs), "output_layers": references(network._nested_outputs)}
    return copy.deepcopy({"name": network.name, "layers": entries, **ends})


@contextmanager
def making(name: Any) -> Iterator[None]:
    """A block that makes, builds or calls a layer of a config. An error names the layer."""
    try:
        yield
    except (TypeError, ValueError, ArithmeticError, OpError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"Cannot make layer {name} from its config. {error}") from error


def make_layer(entry: Mapping[str, Any], custom_objects: Any) -> Any:
    """A layer from its class name and config."""
    from rtensor.keras import layers  # it imports the models

    config = entry.get("config")
    with making(config.get("name") if isinstance(config, Mapping) else entry.get("name")):
        return layers.deserialize(entry, custom_objects)


class _Assembly:
    """Calls the layers of a config, each as soon as its inputs exist."""

    def __init__(self, config: Mapping[str, Any], custom_objects: Any) -> None:
        entries = config["layers"]
        self.layers = {entry["name"]: make_layer(entry, custom_objects) for entry in entries}
        self._waiting = {entry["name"]: deque(entry["inbound_nodes"]) for entry in entries}
        highest: Counter[str] = Counter()
        for name, number, *_ in filter(_is_reference, _REFERENCES.flatten([
            config["output_layers"], [entry["inbound_nodes"] for entry in entries]
        ])):  # fmt: skip
            highest[name] = max(highest[name], number)
        #: For each layer, the outputs of each of its nodes.
        self._outputs: dict[str, list[Any]] = defaultdict(list)
        for name, layer in self.layers.items():
            if layer._inbound_nodes:
                self._outputs[name].append(layer._inbound_nodes[0].output_tensors)
            elif hasattr(layer, "layers") and highest[name] >= len(self._waiting[name]):
                self._outputs[name].append(())  # it had a node of its own when it was written
        self.results: list[Any] = []
        while self._waiting and self._call_what_can_be():
            pass
        if stuck := [name for name, nodes in self._waiting.items() if nodes]:
            raise ValueError(f"The config calls layer {stuck[0]} on a tensor that no layer makes before it.")

    def _exists(self, reference: Any) -> bool:
        name, number, index = reference[:3]
        made = self._outputs.get(name, ())
        return number in range(len(made)) and index in range(len(nest.flatten(made[number])))

    def tensors(self, references: Any) -> Any:
        def tensor(item: Any) -> Any:
            if not _is_reference(item):
                return item
            if not self._exists(item):
                raise ValueError(f"The config refers to {item[:3]}, a tensor that layer {item[0]} does not make.")
            return nest.flatten(self._outputs[item[0]][item[1]])[item[2]]

        return _REFERENCES.map(tensor, references)

    def _call_what_can_be(self) -> bool:
        before = len(self.results)
        for name, nodes in self._waiting.items():
            while nodes:
                references = _REFERENCES.flatten(nodes[0])
                if not (references and all(map(_is_reference, references))):
                    raise ValueError(f"The config has a malformed call of layer {name}: {nodes[0]}.")
                arguments = dict(references[-1][3]) if len(references[-1]) == 4 else {}
                if not all(map(self._exists, filter(_is_reference, [*references, *_REFERENCES.flatten(arguments)]))):
                    break
                inputs = self.tensors(nodes.popleft())
                if len(references) == 1 and not isinstance(inputs, Mapping):
                    [inputs] = nest.flatten(inputs)
                with making(name):
                    self._outputs[name].append(outputs := self.layers[name](inputs, **self.tensors(arguments)))
                self.results += nest.flatten(outputs)
        return len(self.results) > before


def assemble(kind: Any, config: Mapping[str, Any], custom_objects: Any) -> Any:
    if missing := {"layers", "input_layers", "output_layers"} - set(config):
        raise ValueError(f"The config of a functional model lacks {sorted(missing)}.")
    assembly = _Assembly(config, custom_objects)
    inputs, outputs = assembly.tensors(config["input_layers"]), assembly.tensors(config["output_layers"])
    network = kind(inputs=inputs, outputs=outputs, name=config.get("name"))
    topology = network._topology
    topology.extend([y for y in assembly.results if y._keras_history.node not in topology.depths])
    # A file has the weights in this order, which some versions of Keras chose differently.
    places = {name: place for place, name in enumerate(assembly.layers)}
    topology.layers.sort(key=lambda layer: places.get(layer.name, len(places)))
    return network


def model_from_config(config: Mapping[str, Any], custom_objects: Any = None) -> Any:
    """A new model, not compiled, from its class name and config."""
    from rtensor.keras import layers  # it imports the models

    if not isinstance(config, Mapping):
        raise TypeError("model_from_config needs a dictionary. For a list of layers, use `Sequential.from_config`.")
    return layers.deserialize(config, custom_objects)


def model_from_json(json_string: str | bytes, custom_objects: Any = None) -> Any:
    """The inverse of `Model.to_json`."""
    return model_from_config(json.loads(json_string), custom_objects)


def model_from_yaml(yaml_string: Any, custom_objects: Any = None) -> Any:
    """The inverse of `Model.to_yaml`. Of Python's own tags, it reads only the tuples that Keras wrote."""
    import yaml

    loader: Any = type("Loader", (yaml.SafeLoader,), {})
    loader.add_constructor("tag:yaml.org,2002:python/tuple", lambda self, node: tuple(self.construct_sequence(node)))
    loader.add_constructor("tag:yaml.org,2002:python/unicode", yaml.SafeLoader.construct_scalar)
    return model_from_config(yaml.load(yaml_string, loader), custom_objects)
