"""Reading a bundle."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core import errors
from rtensor._engine.core.dtypes import DType, uint16
from rtensor._engine.core.static import Array
from rtensor._formats.checkpoints import bundle, table
from rtensor._formats.checkpoints.saved_tensors import SavedTensors, data_loss, shape_of
from rtensor._formats.checkpoints.table import Damaged, Unreadable
from rtensor._formats.checksums import masked_crc32c
from rtensor._formats.durable import op_errors, open_to_read
from rtensor._formats.protos.tensors import BFLOAT16, from_bfloat16


@functools.lru_cache(1)  # the graphs of older versions restore each variable with an op of its own
def _parsed(index: bytes) -> tuple[Any, dict[str, Any], dict[bytes, Any]]:
    """The header, the entries of tensors, and the entries of their parts."""
    records = table.decode(index)
    header = bundle.Header.FromString(records.pop(bundle.HEADER_KEY, b""))
    if header.num_shards < 1:
        raise Unreadable("it has no header, so it is another kind of table")
    entries = {key: bundle.Entry.FromString(value) for key, value in records.items()}
    parts = {key: entry for key, entry in entries.items() if key.startswith(b"\0")}
    return header, {key.decode(): entry for key, entry in entries.items() if key not in parts}, parts


class BundleReader(SavedTensors):
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        path = bundle.index_path(prefix)
        with op_errors(f"read the checkpoint {prefix}"), open_to_read(path) as file, data_loss(path):
            self._opened = {path: os.fstat(file.fileno())}
            if self._opened[path].st_size > table.SIZE_LIMIT:
                raise Unreadable(f"it is over the limit of {table.SIZE_LIMIT >> 20} MiB")
            header, self.entries, self.parts = _parsed(file.read())
        if header.version.min_consumer > bundle.VERSION or bundle.VERSION in header.version.bad_consumers:
            raise errors.UnimplementedError(None, None, f"{prefix} is in a later version of the format.")
        if header.endianness != header.LITTLE:
            raise errors.UnimplementedError(None, None, f"{prefix} was written on a big-endian machine.")
        self.shard_count: int = header.num_shards

    def _stored_bytes(self) -> int:
        return sum(map(os.path.getsize, bundle.shards_on_disk(self.prefix)))

    def _read_part(self, name: str, extents: Sequence[Any], shape: tuple[int, ...]) -> Array:
        part = self.parts.get(bundle.slice_key(name.encode(), extents))
        if part is None or (part.dtype, shape_of(part)) != (self.entries[name].dtype, shape):
            raise Damaged("one of its parts is missing, or has another type or shape")
        return self._read_whole(part, self.dtype(name))

    def _read_whole(self, entry: Any, dtype: DType) -> Array:
        shape, path = shape_of(entry), bundle.shard_path(self.prefix, entry.shard_id, self.shard_count)
        count, dtype = math.prod(shape), uint16 if entry.dtype == BFLOAT16 else dtype
        with open_to_read(path) as file:
            if min(entry.offset, entry.size) < 0 or entry.offset + entry.size > os.fstat(file.fileno()).st_size:
                raise Damaged(f"{path} is cut short")
            file.seek(entry.offset)
            if dtype._numpy.hasobject:
                array, checksum = bundle.unpack_strings(file.read(entry.size), count)
            elif entry.size != count * dtype.size:
                raise Damaged(f"{entry.size} bytes are not {count} values of {dtype.name}")
            else:
                array = np.empty(count, dtype._numpy)
                file.readinto(array.view(np.uint8).data)
                checksum = masked_crc32c(array)
        if checksum != entry.crc32c:
            raise Damaged(f"its bytes in {path} do not match the checksum in the index")
        return (from_bfloat16(array) if entry.dtype == BFLOAT16 else array).reshape(shape)
