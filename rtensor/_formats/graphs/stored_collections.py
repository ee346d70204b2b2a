"""A graph's collections as CollectionDef, and back."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError, Message

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.variables.variable import Variable
from rtensor._formats.protos.model_messages import CollectionDef, VariableDef

log = logging.getLogger("tensorflow")

#: The collections whose items are stored as VariableDef. In any other, a variable is stored as its tensor.
OF_VARIABLES = frozenset({
    GraphKeys.GLOBAL_STEP, GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES,
    GraphKeys.MODEL_VARIABLES, GraphKeys.MOVING_AVERAGE_VARIABLES, GraphKeys.TRAINABLE_VARIABLES,
})  # fmt: skip

#: These describe Switch and Merge frames, of which an imported graph has none.
_OF_FRAMES = (GraphKeys.COND_CONTEXT, GraphKeys.WHILE_CONTEXT)

#: For a library's own collection: the class of its messages, and the functions from an item to one and back.
_CONVERTERS: dict[str, tuple[Any, Any, Any]] = {}


def register_proto_function(
    collection_name: str, proto_type: Any = None, to_proto: Any = None, from_proto: Any = None
) -> None:
    """Store a collection's items as `to_proto(item, export_scope)`. `from_proto(message, import_scope)` undoes that."""
    if not all(function is None or callable(function) for function in (to_proto, from_proto)):
        raise TypeError("to_proto and from_proto must be callable.")
    _CONVERTERS[collection_name] = proto_type, to_proto, from_proto


def without_scope(name: str, scope: str | None) -> str:
    return name.removeprefix(f"{scope}/") if scope else name


def in_scope(name: str, scope: str | None) -> str:
    return f"{scope}/{name}" if scope else name


def collection_def(key: str, items: Sequence[Any], scope: str | None) -> Any:
    """The items within `scope`, or `None` if there are none or a file cannot hold them."""
    if scope:
        items = [item for item in items if getattr(item, "name", f"{scope}/").startswith(f"{scope}/")]
    try:
        pairs = [_stored(key, item, scope) for item in items]
        kinds = {kind for kind, _ in pairs}
        if len(kinds) > 1:
            raise TypeError("Its items are of several kinds.")
        values = [value for _, value in pairs if value is not None]
        return CollectionDef(**{kinds.pop(): {"value": values}}) if values else None
    except (TypeError, ValueError) as error:
        log.warning("The collection '%s' is left out of the MetaGraph. %s", key, error)
        return None


def _stored(key: str, item: Any, scope: str | None) -> tuple[str, Any]:
    if key in _CONVERTERS and (to_proto := _CONVERTERS[key][1]):
        message = to_proto(item, export_scope=scope)
        return "bytes_list", None if message is None else message.SerializeToString()
    if key in OF_VARIABLES and isinstance(item, Variable):
        return "bytes_list", item.to_proto(scope).SerializeToString()
    if isinstance(item, TensorLike | Operation):
        return "node_list", without_scope(item.name, scope)
    if key in (GraphKeys.QUEUE_RUNNERS, GraphKeys.SAVERS) and hasattr(item, "to_proto"):
        message = item.to_proto(scope)
        return "bytes_list", message and message.SerializeToString()
    if isinstance(item, Message) and item.DESCRIPTOR.name == "Any":
        return "any_list", {"type_url": item.type_url, "value": item.value}
    if isinstance(item, str | bytes):
        return "bytes_list", item.encode() if isinstance(item, str) else item
    if isinstance(item, int | np.integer):
        return "int64_list", int(item)
    if isinstance(item, float | np.floating):
        return "float_list", float(item)
    raise TypeError(f"A file cannot hold a {type(item).__name__}.")


def read(
    stored: Mapping[str, Any], graph: Graph, scope: str | None, readers: Mapping[str, Callable[[bytes], Any]]
) -> dict[str, list[Any]]:
    """The items of each collection, whose ops have been imported. `readers` make the objects of some, from bytes."""

    def find(name: str) -> Any:
        return graph.as_graph_element(in_scope(name, scope))

    def variable(serialized: bytes) -> Variable:
        described = VariableDef.FromString(serialized)
        known = graph._variables.get(graph._as_operation(find(described.variable_name)))
        described.trainable |= serialized in trainable
        return Variable.from_proto(described, scope) if known is None else known

    def custom(key: str, serialized: bytes) -> Any:
        kind, _, from_proto = _CONVERTERS[key]
        return from_proto(kind.FromString(serialized), import_scope=scope)

    registered = {key: functools.partial(custom, key) for key, (_, _, from_proto) in _CONVERTERS.items() if from_proto}
    key = GraphKeys.TRAINABLE_VARIABLES  # older files say only there which variables are trainable
    trainable = set(stored[key].bytes_list.value if key in stored else ())
    readers = {**dict.fromkeys(OF_VARIABLES, variable), **registered, **readers}
    found = {}
    for key in sorted(stored, key=lambda key: (key != GraphKeys.GLOBAL_VARIABLES, key)):
        kind = stored[key].WhichOneof("kind")
        if kind is None or key in _OF_FRAMES:
            continue
        values = list(getattr(stored[key], kind).value)
        try:
            if kind == "node_list":
                found[key] = [find(name) for name in values if _exists(graph, in_scope(name, scope), key)]
            else:
                found[key] = list(map(readers[key], values)) if kind == "bytes_list" and key in readers else values
        except (KeyError, DecodeError) as error:
            raise ValueError(f"Cannot import the collection '{key}'. {error.args[0]}") from None
    return found


def _exists(graph: Graph, name: str, key: str) -> bool:
    """Not every node inside a cond or a loop becomes an op."""
    if not (exists := name.partition(":")[0] in graph._operations):
        log.warning("'%s' is left out of the collection '%s': the imported graph has no such op.", name, key)
    return exists
