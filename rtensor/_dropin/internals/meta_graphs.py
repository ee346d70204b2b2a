"""`framework.meta_graph`: the part of a graph within a scope, with its variables by their names in that scope."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_default_graph
from rtensor._engine.variables.variable import Variable
from rtensor._formats.graphs import model_files
from rtensor._formats.graphs.stored_collections import without_scope
from rtensor._formats.paths import local_path
from rtensor._formats.protos.model_messages import MetaGraphDef
from rtensor._formats.protos.schema import as_own, is_message
from rtensor.train import meta_graphs


def read_meta_graph_file(filename: Any) -> Any:
    return model_files.read(local_path(filename), MetaGraphDef)


def _variables(graph: Graph, scope: str | None) -> dict[str, Variable]:
    inside = [
        x for x in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if not scope or x.name.startswith(f"{scope}/")
    ]
    return {without_scope(x.name, scope): x for x in inside}


def export_scoped_meta_graph(
    filename: Any = None,
    graph_def: Any = None,
    graph: Graph | None = None,
    export_scope: str | None = None,
    as_text: bool = False,
    **kwargs: Any,
) -> tuple[Any, dict[str, Variable]]:
    """The MetaGraphDef and the variables. The keywords are those of `tf.train.export_meta_graph`."""
    graph = graph or get_default_graph()
    found = meta_graphs.export_meta_graph(
        filename, graph_def=graph_def, as_text=as_text, graph=graph, export_scope=export_scope, **kwargs
    )
    return found, _variables(graph, export_scope)


def import_scoped_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> dict[str, Variable]:
    """Add the ops and collections to the graph, and return the variables."""
    source = meta_graph_or_file
    stored = as_own(source, MetaGraphDef) if is_message(source, "MetaGraphDef") else read_meta_graph_file(source)
    with (graph or get_default_graph()).as_default() as home:
        return _variables(home, meta_graphs.add_to_graph(stored, clear_devices, import_scope, input_map))


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Graph | None = None, to_graph: Graph | None = None
) -> dict[str, Variable]:
    """Repeat the ops of one scope in another, and return the new variables."""
    from_graph, to_graph = from_graph or get_default_graph(), to_graph or get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError(f"A copy within one graph needs a new scope, but both scopes are {to_scope!r}.")
    stored, _ = export_scoped_meta_graph(graph=from_graph, export_scope=from_scope)
    return import_scoped_meta_graph(stored, graph=to_graph, import_scope=to_scope)
