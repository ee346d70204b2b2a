"""Graphs and events on disk."""

import os
from collections.abc import Iterator
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._formats.paths import local_path


def write_graph(graph_or_graph_def: Any, logdir: str | os.PathLike[str], name: str, as_text: bool = True) -> str:
    """Write a graph as a GraphDef, and return the path. A write that fails leaves an earlier file as it was."""
    from rtensor._formats.graphs import model_files
    from rtensor._formats.protos import schema

    message = graph_or_graph_def.as_graph_def() if isinstance(graph_or_graph_def, Graph) else graph_or_graph_def
    if not schema.is_message(message, "GraphDef", "MetaGraphDef", "SaverDef"):
        raise TypeError(f"write_graph needs a Graph or a GraphDef, but got a {type(message).__name__}.")
    path = os.path.join(local_path(logdir), name)
    model_files.write(path, message, as_text)
    return path


def summary_iterator(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Each `tf.Event` of an event file. At a damaged one, or one of 2 GiB or more, it raises `DataLossError`."""
    from rtensor._formats.records.events import read_events

    return read_events(local_path(path))
