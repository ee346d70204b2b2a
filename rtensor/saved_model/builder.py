"""Writing a SavedModel."""

from __future__ import annotations

import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.scopes import GraphKeys, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._formats import durable
from rtensor._formats.graphs import model_files, saved_models
from rtensor._formats.paths import local_path
from rtensor._formats.protos.model_messages import AssetFileDef, SavedModel
from rtensor.saved_model import constants
from rtensor.saved_model.signature_constants import DEFAULT_SERVING_SIGNATURE_DEF_KEY
from rtensor.saved_model.signature_def_utils import predict_signature_def
from rtensor.saved_model.tag_constants import SERVING
from rtensor.train.checkpoints import AnyPath
from rtensor.train.saver import Saver

__all__ = ["SavedModelBuilder"]


class SavedModelBuilder:
    """Collects graphs that share one set of variables, in a folder that must be new or empty.

    The folder is a SavedModel only once `save` has written its last file.
    """

    def __init__(self, export_dir: AnyPath) -> None:
        self._folder = local_path(export_dir)
        with durable.op_errors(f"make the folder {self._folder}"):
            os.makedirs(self._folder, exist_ok=True)
            if os.listdir(self._folder):
                raise AssertionError(f"Export directory already exists, and isn't empty: {self._folder}")
        self._model = SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION)

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the first graph, which is the session's, and write its variables."""
        if self._model.meta_graphs:
            raise AssertionError("The variables have been saved already. Add other graphs with add_meta_graph().")
        with sess.graph.as_default():
            saver = saver or _new_saver()
            meta_graph = self._meta_graph(
                tags, signature_def_map, assets_collection, main_op or legacy_init_op, clear_devices, saver
            )
        prefix = saved_models.variables_prefix(self._folder)
        with durable.op_errors(f"write {prefix}"):
            os.makedirs(os.path.dirname(prefix), exist_ok=True)
        saver.save(sess, prefix, write_meta_graph=False, write_state=False)
        self._model.meta_graphs.append(meta_graph)

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, Any] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        """Add the default graph as a further one, which uses the variables of the first."""
        if not self._model.meta_graphs:
            raise AssertionError("The variables have not been saved yet. Call add_meta_graph_and_variables() first.")
        meta_graph = self._meta_graph(
            tags, signature_def_map, assets_collection, main_op or legacy_init_op, clear_devices, saver or _new_saver()
        )
        self._model.meta_graphs.append(meta_graph)

    def _meta_graph(
        self,
        tags: Iterable[str],
        signatures: Mapping[str, Any] | None,
        assets: Iterable[Tensor] | None,
        main_op: Operation | None,
        clear_devices: bool,
        saver: Saver,
    ) -> Any:
        if not isinstance(main_op, Operation | None):
            raise TypeError(f"main_op needs to be an Operation, not {main_op!r}.")
        result = saver.export_meta_graph(clear_devices=clear_devices)
        result.meta_info_def.tags.extend([tags] if isinstance(tags, str) else tags)
        for name, signature in (signatures or {}).items():
            for key, info in [*signature.inputs.items(), *signature.outputs.items()]:
                if not (info.WhichOneof("encoding") and info.dtype):
                    raise AssertionError(f"'{key}' in the signature '{name}' lacks a name or a dtype.")
            result.signature_def[name].ParseFromString(signature.SerializeToString())
        if main_op is not None:
            result.collection_def[constants.MAIN_OP_KEY].node_list.value[:] = [main_op.name]
        result.collection_def.pop(constants.ASSETS_KEY, None)  # those of a model that was loaded
        for tensor in assets or ():
            asset = AssetFileDef(tensor_info={"name": tensor.name}, filename=self._copy_asset(tensor))
            result.collection_def[constants.ASSETS_KEY].any_list.value.add().Pack(asset)
        return result

    def _copy_asset(self, tensor: Tensor) -> str:
        """Copy the file that a constant names, and return its name in the model."""
        if not (isinstance(tensor, Tensor) and tensor.op.type == "Const" and tensor.dtype is dtypes.string):
            raise TypeError(f"An asset must be a string constant with the path of a file, not {tensor!r}.")
        source = local_path(tensor.op._attrs["value"].item())
        folder, name = os.path.join(self._folder, constants.ASSETS_DIRECTORY), os.path.basename(source)
        paths = (os.path.join(folder, f"{name}_{number}" if number else name) for number in itertools.count())
        with durable.op_errors(f"copy the asset {source}"):
            target = next(
                path for path in paths if not os.path.exists(path) or filecmp.cmp(source, path, shallow=False)
            )
            os.makedirs(folder, exist_ok=True)
            with open(source, "rb") as original, durable.scratch(target + ".tmp") as draft:
                with durable.new_file(draft) as copy:
                    shutil.copyfileobj(original, copy)
                durable.rename(draft, target)
        return os.path.basename(target)

    def save(self, as_text: bool = False) -> bytes:
        """Write the graphs, and return the path of their file, as bytes."""
        name = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
        model_files.write(path := os.path.join(self._folder, name), self._model, as_text)
        return os.fsencode(path)


def _new_saver() -> Saver:
    return Saver(sharded=True, allow_empty=True)


def simple_save(
    session: Any,
    export_dir: AnyPath,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    legacy_init_op: Operation | None = None,
) -> None:
    """Write a SavedModel with the tag "serve" and the one signature "serving_default"."""
    with session.graph.as_default():
        signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: predict_signature_def(inputs, outputs)}
        assets = get_collection(GraphKeys.ASSET_FILEPATHS)
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(session, [SERVING], signatures, assets, legacy_init_op, clear_devices=True)
    builder.save()


declare_names(__name__)
