"""An array as bytes that R can save, and back."""

from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._formats.protos.messages import TensorProto
from rtensor._formats.protos.tensors import make_ndarray, packed_tensor

#: A message cannot pass 2 GiB. Far smaller pieces keep the copies small too.
PIECE_BYTES = 1 << 26


def packed(array: Array) -> Any:
    """A TensorProto; or for a large array, its shape and a TensorProto for each run of its elements."""
    array = np.asarray(array)  # a variable may be on a GPU
    items = array.ravel()
    if array.dtype.hasobject:
        cuts = np.flatnonzero(np.diff(np.cumsum([len(item) + 8 for item in items]) // PIECE_BYTES)) + 1
    else:
        cuts = np.arange(0, items.size, PIECE_BYTES // items.itemsize)[1:]
    if not cuts.size:
        return packed_tensor(array).SerializeToString()
    return {"shape": array.shape, "pieces": tuple(packed_tensor(x).SerializeToString() for x in np.split(items, cuts))}


def unpacked(data: Any) -> Array:
    if not isinstance(data, dict):
        return make_ndarray(TensorProto.FromString(as_bytes(data)))
    return np.concatenate(list(map(unpacked, data["pieces"]))).reshape(list(map(int, data["shape"])))


def as_bytes(data: str | bytes) -> bytes:
    """Bytes reach R as text if they happen to be text."""
    return data.encode() if isinstance(data, str) else bytes(data)
