"""`save_weights` and `load_weights`: choosing between HDF5 and an object-based checkpoint."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core.context import executing_eagerly
from rtensor._formats.checkpoints.checkpoint_files import open_checkpoint
from rtensor._formats.hdf5 import has_signature
from rtensor._formats.paths import local_path
from rtensor.keras import backend
from rtensor.keras.utils.io import may_write

HDF5_ENDINGS = (".h5", ".hdf5", ".keras")
_FORMATS = {"tf": "tf", "tensorflow": "tf", "h5": "h5", "hdf5": "h5", "keras": "h5"}


def _session(model: Any) -> Any:
    weights = [variable for layer in model._nested_layers() for variable in getattr(layer, "_trainable_weights", ())]
    return None if executing_eagerly() else backend.get_session(weights)


def save(model: Any, path: str, overwrite: bool, save_format: str | None) -> None:
    from rtensor.train.object_checkpoints import save_alone  # it imports the layers

    by_name = "h5" if path.endswith(HDF5_ENDINGS) else "tf"
    if (kind := by_name if save_format is None else _FORMATS.get(save_format.lower().strip())) is None:
        raise ValueError(f'Unknown format "{save_format}". It must be "tf" or "h5".')
    if (kind, by_name) == ("tf", "h5"):
        raise ValueError(f"{path} is the name of an HDF5 file, so `load_weights` could not read a checkpoint there.")
    if not may_write(path if kind == "h5" else f"{path}.index", overwrite):
        return
    if kind == "h5":
        from rtensor.keras.saving import hdf5

        hdf5.save_weights(model, path)
    else:
        save_alone(model, path, _session(model))


def load(model: Any, path: str, by_name: bool, skip_mismatch: bool, reshape: bool) -> Any:
    from rtensor.train.restoration import Restoration  # it imports the layers

    if path.endswith(HDF5_ENDINGS) or has_signature(path):
        from rtensor.keras.saving import hdf5

        model._assert_weights_created()
        return hdf5.load_weights(model, path, by_name, skip_mismatch, reshape)
    if by_name or reshape:
        option = "by_name" if by_name else "reshape"
        raise NotImplementedError(f"A checkpoint goes by the structure of the model. `{option}` is for HDF5 files.")
    return Restoration(model, open_checkpoint(local_path(path)), _session(model)).assert_nontrivial_match()
