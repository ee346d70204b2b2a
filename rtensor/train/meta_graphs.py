"""MetaGraphs: a graph with its variables, collections and saver, from which training can go on."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.scopes import GraphKeys, get_collection, get_default_graph
from rtensor._formats.checkpoints.bundle import SaverDef
from rtensor._formats.graphs import meta_graphs, model_files
from rtensor._formats.paths import local_path
from rtensor._formats.protos.messages import GraphDef
from rtensor._formats.protos.model_messages import MetaGraphDef, QueueRunnerDef
from rtensor._formats.protos.schema import as_own, is_message
from rtensor.train import saver
from rtensor.train.checkpoints import AnyPath


def export_meta_graph(
    filename: AnyPath | None = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
    **kwargs: Any,
) -> Any:
    """The MetaGraphDef of a graph, or of the part in `export_scope`. With `filename`, it is written there too."""
    reject_unsupported("export_meta_graph", save_debug_info=save_debug_info, **kwargs)
    if executing_eagerly() and graph is None:
        raise RuntimeError("There is no graph to export when eager execution is enabled.")
    graph = graph or get_default_graph()
    keys = [collection_list] if isinstance(collection_list, str) else collection_list
    result = meta_graphs.without_graph(graph, saver_def and as_own(saver_def, SaverDef), keys, export_scope)
    result.graph_def.CopyFrom(graph.as_graph_def(add_shapes=True) if graph_def is None else as_own(graph_def, GraphDef))
    if meta_info_def is not None:
        result.meta_info_def.MergeFrom(as_own(meta_info_def, MetaGraphDef.MetaInfoDef))
    if clear_extraneous_savers:
        meta_graphs.keep_one_saver(result)
    if export_scope:
        meta_graphs.keep_scope(result, export_scope)
    if clear_devices:
        meta_graphs.clear_devices(result.graph_def)
    if filename:
        model_files.write(local_path(filename), result, as_text)
    return result


def import_meta_graph(
    meta_graph_or_file: Any, clear_devices: bool = False, import_scope: str | None = None, **kwargs: Any
) -> saver.Saver | None:
    """Add a stored graph to the default graph, with its collections. The result restores its variables, if it has any.

    The keywords are `input_map`, as in `import_graph_def`, and `graph`, which takes the place of the default graph.
    """
    if (graph := kwargs.pop("graph", None)) is not None:
        with graph.as_default():
            return import_meta_graph(meta_graph_or_file, clear_devices, import_scope, **kwargs)
    input_map = kwargs.pop("input_map", None)
    reject_unsupported("import_meta_graph", **kwargs)
    if executing_eagerly():
        raise RuntimeError("There is no graph to import into when eager execution is enabled.")
    if is_message(meta_graph_or_file, "MetaGraphDef"):
        return load(as_own(meta_graph_or_file, MetaGraphDef), clear_devices, import_scope, input_map)[0]
    path = local_path(meta_graph_or_file)
    if not os.path.isfile(path):
        hint = f" Did you mean {path}.meta?" if os.path.isfile(f"{path}.meta") else ""
        raise FileNotFoundError(f"File {path} does not exist.{hint}")
    try:
        return load(model_files.read(path, MetaGraphDef), clear_devices, import_scope, input_map)[0]
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def load(meta_graph: Any, clear_devices: bool, scope: str | None, input_map: Any) -> tuple[saver.Saver | None, str]:
    """Import a MetaGraphDef, and return its saver and the scope that it got."""
    prefix = add_to_graph(meta_graph, clear_devices, scope, input_map)
    if meta_graph.HasField("saver_def"):
        return saver.Saver.from_proto(meta_graph.saver_def, prefix), prefix
    return saver.Saver() if get_collection(GraphKeys.GLOBAL_VARIABLES, prefix) else None, prefix


def add_to_graph(meta_graph: Any, clear_devices: bool, scope: str | None, input_map: Any) -> str:
    """Add its ops and collections to the default graph, and return the scope that they got."""
    readers = {GraphKeys.SAVERS: _saver, GraphKeys.QUEUE_RUNNERS: _queue_runner}
    return meta_graphs.load(meta_graph, clear_devices, scope, readers, input_map)


def _saver(serialized: bytes, scope: str) -> Any:
    return saver.Saver.from_proto(SaverDef.FromString(serialized), scope)


def _queue_runner(serialized: bytes, scope: str) -> Any:
    from rtensor.data.runners import QueueRunner

    return QueueRunner.from_proto(QueueRunnerDef.FromString(serialized), scope)
