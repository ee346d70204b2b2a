"""A graph with its collections as a MetaGraphDef, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_default_graph
from rtensor._formats.graphs import importer, stored_collections
from rtensor._formats.graphs.nodes import source_name
from rtensor._formats.protos.messages import GraphDef
from rtensor._formats.protos.model_messages import CollectionDef, MetaGraphDef
from rtensor._formats.protos.schema import as_own

#: Marks the inputs that an exported scope takes from outside it.
_UNBOUND = "$unbound_inputs_"
_UNBOUND_KEY = "unbound_inputs"


def without_graph(graph: Graph, saver_def: Any, keys: Iterable[str] | None = None, scope: str | None = None) -> Any:
    """A MetaGraphDef of all but the ops."""
    result = MetaGraphDef(
        meta_info_def={"tensorflow_version": "1.15.5", "tensorflow_git_version": "v1.15.5-rtensor"}, saver_def=saver_def
    )
    for key in graph.get_all_collection_keys() if keys is None else keys:
        if stored := stored_collections.collection_def(key, graph.get_collection(key), scope):
            result.collection_def[key].CopyFrom(stored)
    return result


def clear_devices(graph_def: Any) -> None:
    for nodes in (graph_def.node, *(function.node_def for function in graph_def.library.function)):
        for node in nodes:
            node.device = ""


def keep_scope(meta_graph: Any, scope: str) -> None:
    """Keep the nodes within a scope, under their names in it, and list the inputs that they take from outside."""
    prefix = f"{scope}/"
    unbound: dict[str, str] = {}

    def renamed(name: str) -> str:
        mark, bare = "^" * name.startswith("^"), name.removeprefix("^")
        if bare.startswith(prefix):
            return mark + bare.removeprefix(prefix)
        return unbound.setdefault(name, mark + _UNBOUND + bare)

    for node in _keep_nodes(meta_graph.graph_def, lambda name: name.startswith(prefix)):
        node.name, node.input[:] = renamed(node.name), list(map(renamed, node.input))
        if "_class" in node.attr:
            groups, start = node.attr["_class"].list.s, f"loc:@{prefix}".encode()
            groups[:] = [b"loc:@" + group.removeprefix(start) for group in groups if group.startswith(start)]
    if unbound:
        names = [name.encode() for name in unbound.values()]
        meta_graph.collection_def[_UNBOUND_KEY].CopyFrom(CollectionDef(bytes_list={"value": names}))


def keep_one_saver(meta_graph: Any) -> None:
    """Drop the ops of all savers but the MetaGraph's own."""
    own = meta_graph.saver_def.restore_op_name.rpartition("/")[0]
    scopes = {node.name.rpartition("/")[0] for node in meta_graph.graph_def.node if node.op in ("SaveSlices", "SaveV2")}
    others = tuple(f"{scope}/" for scope in scopes - {own, ""})
    _keep_nodes(meta_graph.graph_def, lambda name: not name.startswith(others))
    meta_graph.collection_def.pop(GraphKeys.SAVERS, None)
    if meta_graph.HasField("saver_def"):
        meta_graph.collection_def[GraphKeys.SAVERS].bytes_list.value.append(meta_graph.saver_def.SerializeToString())


def _keep_nodes(graph_def: Any, is_kept: Callable[[str], bool]) -> Any:
    kept = GraphDef(node=[node for node in graph_def.node if is_kept(node.name)])
    del graph_def.node[:]
    graph_def.MergeFrom(kept)
    return graph_def.node


def load(
    meta_graph: Any,
    clears_devices: bool,
    scope: str | None,
    readers: Mapping[str, Callable[[bytes, str], Any]],
    input_map: Mapping[str, Any] | None = None,
) -> str:
    """Add the ops and the collections to the default graph, or on failure nothing. Return the scope that they got.

    `readers` make the objects of some collections, from their bytes and that scope.
    """
    graph, collections = get_default_graph(), dict(meta_graph.collection_def)
    graph_def, input_map = as_own(meta_graph.graph_def, GraphDef), dict(input_map or {})
    unbound = [name.decode() for name in collections.pop(_UNBOUND_KEY, CollectionDef()).bytes_list.value]
    if missing := [name for name in unbound if name not in input_map and f"{name}:0" not in input_map]:
        raise ValueError(f"Graph contains unbound inputs: {', '.join(missing)}. Provide them through input_map.")
    if clears_devices:
        graph_def = GraphDef.FromString(graph_def.SerializeToString())
        clear_devices(graph_def)
    with graph.name_scope(scope) if scope else nullcontext(), importer.undone_on_error(graph):
        prefix = graph.get_name_scope()
        importer.add_graph(graph_def, input_map, prefix and f"{prefix}/", dict.fromkeys(map(source_name, unbound)))
        in_prefix = {key: lambda data, reader=reader: reader(data, prefix) for key, reader in readers.items()}
        found = stored_collections.read(collections, graph, prefix, in_prefix)
    for key, items in found.items():
        graph.get_collection_ref(key).extend(items)
    return prefix
