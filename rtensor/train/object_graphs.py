"""The objects that hold variables, as a graph whose edges have names. An object-based checkpoint stores that graph."""

from __future__ import annotations

import abc
from collections.abc import Mapping
from typing import Any

from rtensor._engine.core import nest
from rtensor._engine.variables.module import Module
from rtensor._engine.variables.variable import Variable
from rtensor._formats.checkpoints.bundle import ObjectGraph
from rtensor.keras.engine.layer import Layer
from rtensor.train.slots import SlotOwner, bare_name

#: The one attribute that a variable's node has.
VALUE = "VARIABLE_VALUE"


class Holder:
    """An object whose attributes are saved."""

    _track_trackable = Module._track_trackable


class PythonState(Holder, abc.ABC):
    """A library's object that can turn itself into a string. It works as usual, but a checkpoint refuses it."""

    @abc.abstractmethod
    def serialize(self) -> Any: ...

    @abc.abstractmethod
    def deserialize(self, string_value: Any) -> None: ...


def is_saved(item: Any) -> bool:
    """Whether this is or holds something that a checkpoint follows."""
    return any(isinstance(leaf, Variable | SlotOwner | Holder | Module) for leaf in nest.ANY_KEYS.flatten(item))


def children(item: Any) -> dict[str, Any]:
    """What an object leads to, by the names of the edges."""
    edges: Mapping[Any, Any] = {}
    if isinstance(item, PythonState):
        raise NotImplementedError(f"rtensor's checkpoints hold only variables, not the state of {item!r}.")
    if isinstance(item, Layer | SlotOwner):
        edges = item._checkpoint_edges()
    elif isinstance(item, Module):
        edges = {name: x for name, x in vars(item).items() if name not in item._TF_MODULE_IGNORED_PROPERTIES}
    elif isinstance(item, Holder):
        edges = vars(item)
    elif isinstance(item, Mapping):
        edges = item
    elif isinstance(item, list | tuple):
        edges = dict(enumerate(item))
    return {str(name): child for name, child in edges.items() if is_saved(child)}


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def describe(root: Any) -> tuple[Any, dict[str, Variable]]:
    """The message of all that `root` leads to, and the variables by their keys. A key is the shortest way there."""
    graph, objects, paths = ObjectGraph(), [root], [""]
    numbers = {id(root): 0}

    def number_of(item: Any, path: str) -> int:
        if numbers.setdefault(id(item), len(objects)) == len(objects):
            objects.append(item)
            paths.append(path)
        return numbers[id(item)]

    for item, path in zip(objects, paths, strict=True):  # both grow
        node = graph.nodes.add()
        for name, child in children(item).items():
            node.children.add(node_id=number_of(child, f"{path}/{_escaped(name)}".removeprefix("/")), local_name=name)

    # An optimiser's slots are saved for those variables that are.
    reached = list(zip(objects, paths, graph.nodes, strict=True))
    for optimizer, optimizer_path, node in (entry for entry in reached if isinstance(entry[0], SlotOwner)):
        for name in optimizer.get_slot_names():
            for number, (item, path, _) in enumerate(reached):
                if isinstance(item, Variable) and (slot := optimizer._existing_slot(item, name)) is not None:
                    slot_number = number_of(slot, f"{path}/.OPTIMIZER_SLOT/{optimizer_path}/{_escaped(name)}")
                    node.slot_variables.add(
                        original_variable_node_id=number, slot_name=name, slot_variable_node_id=slot_number
                    )
    for _ in objects[len(reached) :]:
        graph.nodes.add()

    variables = {}
    for item, path, node in zip(objects, paths, graph.nodes, strict=True):
        if isinstance(item, Variable):
            variables[key := f"{path}/.ATTRIBUTES/{VALUE}"] = item
            node.attributes.add(name=VALUE, full_name=bare_name(item), checkpoint_key=key)
    return graph, variables
