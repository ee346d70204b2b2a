"""What a path on the command line leads to."""

from __future__ import annotations

import os
import re
from typing import Any

from rtensor._engine.core.graph import Graph
from rtensor._formats import hdf5
from rtensor._formats.checkpoints import bundle, checkpoint_files
from rtensor._formats.graphs import importer, model_files, saved_models
from rtensor.train import checkpoints

KERAS_SUFFIXES = (".h5", ".hdf5")


def is_caffe(path: str) -> bool:
    from rtensor.caffe.reports import SUFFIXES

    return path.endswith(SUFFIXES)


def is_keras(path: str) -> bool:
    """Ask `is_caffe` first: some of Caffe's files are HDF5 too."""
    return path.endswith(KERAS_SUFFIXES) or hdf5.has_signature(path)


def checkpoint_prefix(path: str) -> str | None:
    """The checkpoint that a prefix, one of its files, a state file or a folder names."""
    if os.path.basename(path) == "checkpoint" and os.path.isfile(path):
        path = os.path.dirname(path) or os.curdir
    if os.path.isdir(path):
        return checkpoints.latest_checkpoint(path)
    prefix = re.sub(r"\.(index|data-\d+-of-\d+)$", "", path)
    return prefix if os.path.exists(bundle.index_path(prefix)) or checkpoint_files.is_v1(prefix) else None


def model_file(path: str) -> str:
    """The file with the graphs, if `path` is the folder of a SavedModel."""
    return saved_models.model_path(path) or path


def read(path: str) -> Any:
    return model_files.read(path, *model_files.KINDS)


def imported(path: str, graph_def: Any) -> Graph:
    """A new graph with these ops."""
    with Graph().as_default() as graph:
        try:
            importer.import_graph_def(graph_def, name="")
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    return graph
