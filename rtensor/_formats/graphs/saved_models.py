"""The files of a SavedModel."""

import os
from pathlib import Path
from typing import Any

from rtensor._engine.core.errors import PermissionDeniedError
from rtensor._formats.graphs import model_files
from rtensor._formats.protos.model_messages import AssetFileDef, SavedModel

ASSETS_DIRECTORY = "assets"
ASSETS_KEY = "saved_model_assets"
SAVED_MODEL_FILENAME_PB = "saved_model.pb"
SAVED_MODEL_FILENAME_PBTXT = "saved_model.pbtxt"
VARIABLES_DIRECTORY = "variables"
VARIABLES_FILENAME = "variables"
#: The signature that names the op to run after loading, in the files of TensorFlow 2.
INIT_SIGNATURE = "__saved_model_init_op"


def model_path(folder: str) -> str | None:
    names = (SAVED_MODEL_FILENAME_PB, SAVED_MODEL_FILENAME_PBTXT)
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in names)), None)


def variables_prefix(folder: str) -> str:
    return os.path.join(folder, VARIABLES_DIRECTORY, VARIABLES_FILENAME)


def read(folder: str) -> Any:
    path = model_path(folder)
    if path is None:
        raise FileNotFoundError(f"SavedModel file does not exist at: {folder}/{{saved_model.pbtxt|saved_model.pb}}")
    return model_files.read(path, SavedModel)


def assets(folder: str, meta_graph: Any) -> dict[str, str]:
    """The path of each file that a graph uses, by the name of the tensor that takes it."""
    listed = meta_graph.collection_def.get(ASSETS_KEY)
    packed = listed.any_list.value if listed else ()
    paths = {}
    for asset in meta_graph.asset_file_def or [AssetFileDef.FromString(item.value) for item in packed]:
        path = paths[asset.tensor_info.name] = os.path.join(folder, ASSETS_DIRECTORY, asset.filename)
        if not Path(path).resolve().is_relative_to(Path(folder).resolve()):
            complaint = f"The SavedModel {folder} names the asset {asset.filename!r}, which is outside its folder."
            raise PermissionDeniedError(None, None, complaint)
    return paths


def tensor_names(info: Any) -> list[str]:
    """The tensors behind an input or an output of a signature. A sparse or a ragged one has several."""
    if info.HasField("coo_sparse"):
        parts = info.coo_sparse
        return [parts.indices_tensor_name, parts.values_tensor_name, parts.dense_shape_tensor_name]
    if info.HasField("composite_tensor"):
        return [name for part in info.composite_tensor.components for name in tensor_names(part)]
    return [info.name]
