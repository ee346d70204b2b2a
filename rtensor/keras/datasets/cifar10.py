"""`tf.keras.datasets.cifar10`."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rtensor._engine.core.errors import DataLossError
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._formats.durable import op_errors
from rtensor.keras.datasets._files import Split, located

__all__ = ["load_data"]

_ARRAY_MAKERS = {"_reconstruct": np.empty(0).__reduce__()[0], "ndarray": np.ndarray, "dtype": np.dtype}


class _Unpickler(pickle.Unpickler):
    """Reads plain values and arrays, and runs no code."""

    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith("numpy") or name not in _ARRAY_MAKERS:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return _ARRAY_MAKERS[name]


def _batch(path: Path) -> tuple[Array, Array]:
    with op_errors(f"read {path}"), path.open("rb") as file:
        try:
            batch = _Unpickler(file, encoding="bytes").load()
            return batch[b"data"].reshape(-1, 3, 32, 32), np.array(batch[b"labels"], np.uint8)
        except (pickle.UnpicklingError, EOFError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DataLossError(None, None, f"{path} is not a batch of CIFAR-10: {error}") from None


def _joined(paths: Sequence[Path]) -> tuple[Array, Array]:
    images, labels = map(np.concatenate, zip(*map(_batch, paths), strict=True))
    return images.transpose(0, 2, 3, 1), labels[:, None]


def load_data() -> Split:
    """Images of [count, 32, 32, 3] bytes and a column of their labels, for training and for testing."""
    folder = located("cifar-10-batches-py", "the folder in cifar-10-python.tar.gz")
    return _joined([folder / f"data_batch_{number}" for number in range(1, 6)]), _joined([folder / "test_batch"])


declare_names(__name__)
