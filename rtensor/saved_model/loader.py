"""Loading a SavedModel into a session."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError

from rtensor._engine.core.errors import OpError, reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.graphs import loading, saved_models
from rtensor._formats.graphs.stored_collections import in_scope
from rtensor._formats.paths import local_path
from rtensor.saved_model import constants
from rtensor.train import meta_graphs
from rtensor.train.checkpoints import AnyPath, checkpoint_exists

__all__ = ["load", "maybe_saved_model_directory"]


def maybe_saved_model_directory(export_dir: AnyPath) -> bool:
    """Whether the folder has the main file of a SavedModel."""
    return saved_models.model_path(local_path(export_dir)) is not None


contains_saved_model = maybe_saved_model_directory


def load(sess: Any, tags: Iterable[str], export_dir: AnyPath, import_scope: str | None = None, **options: Any) -> Any:
    """Add the graph with just these tags to the session's, restore its variables, and return its MetaGraphDef.

    The options are `clear_devices` and `input_map`, as in `import_meta_graph`.
    """
    clear_devices, input_map = options.pop("clear_devices", False), options.pop("input_map", None)
    reject_unsupported("tf.saved_model.load", **options)
    folder = local_path(export_dir)
    meta_graph = _tagged(folder, {tags} if isinstance(tags, str) else set(tags))
    load_meta_graph(sess, meta_graph, folder, clear_devices, import_scope, input_map)
    return meta_graph


def load_meta_graph(
    sess: Any,
    meta_graph: Any,
    folder: str,
    clear_devices: bool = False,
    scope: str | None = None,
    input_map: Any = None,
) -> None:
    """Load one of the graphs of the SavedModel in `folder`."""
    try:
        _load(sess, meta_graph, folder, clear_devices, scope, input_map)
    except (DecodeError, ValueError) as error:
        raise ValueError(f"{folder}: {error}") from error
    except OpError as error:
        error.message = f"{folder}: {error.message}"
        raise


def _load(sess: Any, meta_graph: Any, folder: str, *options: Any) -> None:
    assets, prefix = saved_models.assets(folder, meta_graph), saved_models.variables_prefix(folder)
    with sess.graph.as_default():
        saver, scope = meta_graphs.load(meta_graph, *options)
    if saver is not None and (checkpoint_exists(prefix) or meta_graph.HasField("saver_def")):
        saver.restore(sess, prefix)
    feed = {in_scope(tensor, scope): path for tensor, path in assets.items()}
    for name in _init_ops(meta_graph):
        loading.run(sess, in_scope(name, scope), feed, "the SavedModel")


def _tagged(folder: str, tags: set[str]) -> Any:
    graphs = saved_models.read(folder).meta_graphs
    for meta_graph in graphs:
        if set(meta_graph.meta_info_def.tags) == tags:
            return meta_graph
    present = " and ".join(str(sorted(each.meta_info_def.tags)) for each in graphs)
    raise RuntimeError(f"The SavedModel {folder} has no graph with the tags {sorted(tags)}. It has {present}.")


def _init_ops(meta_graph: Any) -> list[str]:
    if signature := meta_graph.signature_def.get(saved_models.INIT_SIGNATURE):
        return [info.name for info in signature.outputs.values()]
    listed = map(meta_graph.collection_def.get, (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY))
    return next((list(each.node_list.value) for each in listed if each), [])


declare_names(__name__)
