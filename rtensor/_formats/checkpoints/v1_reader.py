"""Reading a V1 checkpoint, the form before TensorFlow 0.12 in which many published models come.

It is one table, or one for each shard. The entry under the empty key lists the tensors, and each other entry holds a
part of one, which is usually all of it.
"""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import DType, float32
from rtensor._engine.core.static import Array
from rtensor._formats.checkpoints import bundle, table
from rtensor._formats.checkpoints.saved_tensors import OUTDATED, SavedTensors, data_loss
from rtensor._formats.checkpoints.table import Damaged, Unreadable
from rtensor._formats.durable import op_errors
from rtensor._formats.protos import tensors
from rtensor._formats.protos.messages import TensorProto
from rtensor._formats.protos.schema import declare, message

_declared = declare(
    message(
        "SavedSliceMeta",
        "string name = 1",
        "TensorShapeProto shape = 2",
        "DataType type = 3",
        "repeated TensorSliceProto slice = 4",
    ),
    message("SavedTensorSliceMeta", "repeated SavedSliceMeta tensor = 1", "VersionDef versions = 2"),
    message("SavedSlice", "string name = 1", "TensorSliceProto slice = 2", "bytes data = 3"),
    message("SavedTensorSlices", "SavedTensorSliceMeta meta = 1", "SavedSlice data = 2"),
    # On the wire, a TensorProto's floats are their bytes. Read so, none has to become a Python object.
    message("PackedFloats", "bytes float_val = 5"),
)
Record, PackedFloats = _declared.SavedTensorSlices, _declared.PackedFloats


@functools.lru_cache(1)  # a stored graph restores each variable with an op of its own
def _listed(*headers: bytes) -> dict[str, Any]:
    """The tensors of all shards, as the entries that a bundle would have."""
    entries: dict[str, Any] = {}
    for header in map(Record.FromString, headers):
        if not header.HasField("meta"):
            raise Unreadable("it has no list of tensors, so it is another kind of table")
        for tensor in header.meta.tensor:
            entry = entries.setdefault(tensor.name, bundle.Entry(dtype=tensor.type, shape=tensor.shape))
            entry.slices.extend(tensor.slice)
    return dict(sorted(entries.items()))


class V1Reader(SavedTensors):
    def __init__(self, prefix: str, paths: Sequence[str]) -> None:
        self.prefix, self._paths = prefix, paths
        with op_errors(f"read the checkpoint {prefix}"), data_loss(prefix):
            self._opened = {path: os.stat(path) for path in paths}
            self.entries = _listed(*(_find(path, bundle.HEADER_KEY) for path in paths))

    def _stored_bytes(self) -> int:
        return table.MOST_EXPANSION * sum(map(os.path.getsize, self._paths))

    def _read_whole(self, entry: Any, dtype: DType) -> Array:
        raise Damaged("it has no parts")

    def _read_part(self, name: str, extents: Sequence[Any], shape: tuple[int, ...]) -> Array:
        key = bundle.slice_key(name.encode(), extents)
        records = (record for path in self._paths if (record := _find(path, key)))
        items = _elements(Record.FromString(next(records, b"")).data.data, self.dtype(name))
        if self.is_outdated():  # nothing in these files ties a tensor to the others of its save
            raise Unreadable(OUTDATED)
        if len(items) != math.prod(shape):
            raise Damaged(f"one of its parts has {len(items):,} values for the shape {list(shape)}")
        return items.reshape(shape)


def _find(path: str, key: bytes) -> bytes:
    with open(path, "rb") as file:
        return table.find(file, key)


def _elements(tensor: bytes, dtype: DType) -> Array:
    if dtype is not float32:
        return tensors.listed_elements(TensorProto.FromString(tensor), dtype)
    packed = PackedFloats.FromString(tensor).float_val
    return np.frombuffer(packed, "<f4", len(packed) // dtype.size).astype(np.float32)
