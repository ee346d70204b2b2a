"""Data sets that are stored as pickles. Reading them runs no code."""

import pickle
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from rtensor._engine.core.errors import DataLossError
from rtensor._engine.core.static import Array
from rtensor._formats.durable import op_errors
from rtensor.keras import backend

_ARRAY_MAKERS = {
    "_reconstruct": np.empty(0).__reduce__()[0],
    "_frombuffer": np.empty(0).__reduce_ex__(5)[0],  # the protocol that Python 3.14 writes
    "scalar": np.int64(0).__reduce__()[0],
    "ndarray": np.ndarray,
    "dtype": np.dtype,
}
_DAMAGE = pickle.UnpicklingError, zipfile.BadZipFile, EOFError, AttributeError, LookupError, TypeError, ValueError


class _Unpickler(pickle.Unpickler):
    """Reads plain values and arrays."""

    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith("numpy") or name not in _ARRAY_MAKERS:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return _ARRAY_MAKERS[name]


@contextmanager
def _reading(path: Path, what: str) -> Iterator[IO[bytes]]:
    with op_errors(f"read {path}"), path.open("rb") as file:
        try:
            yield file
        except _DAMAGE as error:
            raise DataLossError(None, None, f"{path} is not {what}: {error}") from None


def _cifar_batch(path: Path, key: bytes) -> tuple[Array, Array]:
    with _reading(path, "a batch of CIFAR-10" if key == b"labels" else "a batch of CIFAR-100") as file:
        batch = _Unpickler(file, encoding="bytes").load()
        return batch[b"data"].reshape(-1, 3, 32, 32), np.array(batch[key], np.uint8 if key == b"labels" else np.int64)


def cifar_images(paths: Sequence[Path], key: bytes) -> tuple[Array, Array]:
    """The images in the backend's data format, and a column of the labels that are stored under `key`."""
    images, labels = map(np.concatenate, zip(*(_cifar_batch(path, key) for path in paths), strict=True))
    return images.transpose(0, 2, 3, 1) if backend.image_data_format() == "channels_last" else images, labels[:, None]


def _array(file: IO[bytes]) -> Array:
    is_version_1 = np.lib.format.read_magic(file) == (1, 0)
    *_, dtype = (np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0)(file)
    if dtype.hasobject:
        return np.asarray(_Unpickler(file, encoding="bytes").load())
    file.seek(0)
    return np.lib.format.read_array(file)


def archived_arrays(path: Path, *names: str) -> list[Array]:
    """Those of a NumPy archive, which may be arrays of lists."""
    with _reading(path, f"a NumPy archive of {', '.join(names)}") as file, zipfile.ZipFile(file) as archive:
        return [_array(archive.open(f"{name}.npy")) for name in names]
