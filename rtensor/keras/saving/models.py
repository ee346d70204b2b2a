"""`save_model` and `load_model`: choosing between HDF5 and a SavedModel."""

from __future__ import annotations

import os
from typing import Any

from rtensor._engine.core.defaults import switches
from rtensor._formats.hdf5 import is_path
from rtensor.keras.engine.sequential import Sequential
from rtensor.keras.engine.weight_files import HDF5_ENDINGS
from rtensor.keras.saving import hdf5
from rtensor.keras.utils.io import may_write


def save_model(
    model: Any,
    filepath: Any,
    overwrite: bool = True,
    include_optimizer: bool = True,
    save_format: str | None = None,
    signatures: Any = None,
) -> None:
    """Write a model's config, its weights and its optimiser: to an HDF5 file, or with "tf" to a SavedModel."""
    if (save_format := save_format or ("tf" if switches.v2 else "h5")) not in ("h5", "tf"):
        raise ValueError(f'save_format must be "h5" or "tf", not {save_format!r}.')
    is_hdf5 = save_format == "h5" or not is_path(filepath) or os.fsdecode(filepath).endswith(HDF5_ENDINGS)
    if is_hdf5 and not (model._is_graph_network or isinstance(model, Sequential)):
        raise NotImplementedError(
            f"HDF5 holds only functional and Sequential models, and {model.name} is subclassed. Use `save_weights`."
        )
    if not may_write(filepath, overwrite):
        return
    if is_hdf5:
        hdf5.save_model(model, filepath, include_optimizer)
    else:
        from rtensor.keras.saving import saved_models  # it needs protobuf

        saved_models.save(model, filepath, include_optimizer, signatures=signatures)


def load_model(filepath: Any, custom_objects: Any = None, compile: bool = True) -> Any:
    """The model of an HDF5 file or a SavedModel. Classes and functions of your own go in `custom_objects`."""
    if is_path(filepath) and os.path.isdir(filepath):
        from rtensor.keras.saving import saved_models  # it needs protobuf

        return saved_models.load(filepath, custom_objects, compile)
    return hdf5.load_model(filepath, custom_objects, compile)
