"""`tensorflow.python.tools.freeze_graph`: one GraphDef file from a graph's file and a checkpoint."""

from __future__ import annotations

import os
from typing import Any

from rtensor import graph_util
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.runtime.config import ConfigProto
from rtensor._engine.runtime.session import Session
from rtensor._formats.graphs import model_files
from rtensor._formats.graphs.importer import import_graph_def
from rtensor._formats.protos.messages import GraphDef
from rtensor._formats.protos.model_messages import MetaGraphDef
from rtensor.train.checkpoints import load_checkpoint
from rtensor.train.saver import Saver


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def freeze_graph(
    input_graph: Any,
    input_saver: Any,
    input_binary: bool,
    input_checkpoint: Any,
    output_node_names: str,
    restore_op_name: Any,
    filename_tensor_name: Any,
    output_graph: Any,
    clear_devices: bool,
    initializer_nodes: str,
    variable_names_whitelist: str = "",
    variable_names_blacklist: str = "",
    input_meta_graph: Any = None,
    input_saved_model_dir: Any = None,
) -> Any:
    """Write and return the part of a graph that the outputs need, with its variables as constants.

    Lists of names are text with commas. Variables are found by their names. A file's form is told from its contents, so
    `input_binary` has no effect, and as in TensorFlow neither have `restore_op_name` and `filename_tensor_name`.
    """
    reject_unsupported(
        "freeze_graph", input_saver=input_saver or None, input_saved_model_dir=input_saved_model_dir or None
    )
    if not _names(output_node_names):
        raise ValueError("freeze_graph needs output_node_names, such as 'softmax'.")
    stored = model_files.read(
        os.fsdecode(input_meta_graph or input_graph), MetaGraphDef if input_meta_graph else GraphDef
    )
    [graph_def], checkpoint = model_files.graphs_in(stored), load_checkpoint(input_checkpoint)
    for node in graph_def.node if clear_devices else ():
        node.device = ""
    with Session(graph=Graph(), config=ConfigProto(allow_soft_placement=True)) as session:
        import_graph_def(graph_def, name="")
        variables = [op for op in session.graph.get_operations() if op.type == "VariableV2"]
        saved = [op.outputs[0] for op in variables if checkpoint.has_tensor(op.name)]
        Saver(saved, allow_empty=True).restore(session, input_checkpoint)
        session.run(_names(initializer_nodes or ""))
        chosen = (_names(text) if text else None for text in (variable_names_whitelist, variable_names_blacklist))
        frozen = graph_util.convert_variables_to_constants(session, graph_def, _names(output_node_names), *chosen)
    if output_graph:
        model_files.write(os.fsdecode(output_graph), frozen, as_text=False)
    return frozen
