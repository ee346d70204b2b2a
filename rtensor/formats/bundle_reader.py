"""Reading a bundle. Each size is held against the files before memory is set aside, and each checksum is verified."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from rtensor.core import errors
from rtensor.core.dtypes import DType, as_dtype
from rtensor.core.static import Array
from rtensor.formats import bundle, table
from rtensor.formats.checksums import masked_crc32c
from rtensor.formats.durable import op_errors
from rtensor.formats.table import Damaged

_RANK_LIMIT = 64  # NumPy's


@contextmanager
def _data_loss(subject: str) -> Iterator[None]:
    try:
        yield
    except (Damaged, DecodeError, UnicodeDecodeError) as error:
        raise errors.DataLossError(None, None, f"{subject} is damaged: {error}.") from None


class BundleReader:
    """The index of a bundle, from which tensors are read one at a time. It holds no file open."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        path = bundle.index_path(prefix)
        if os.path.exists(prefix) and not os.path.exists(path):
            raise errors.DataLossError(None, None, _not_a_prefix(prefix))
        with op_errors(f"read the checkpoint {prefix}"), open(path, "rb") as file, _data_loss(path):
            if os.fstat(file.fileno()).st_size > table.SIZE_LIMIT:
                raise Damaged(f"it is over the limit of {table.SIZE_LIMIT >> 20} MiB")
            records = table.decode(file.read())
            self.shard_count = self._read_header(records.pop(bundle.HEADER_KEY, b""))
            entries = {key: bundle.Entry.FromString(value) for key, value in records.items()}
            self._parts = {key: entry for key, entry in entries.items() if key.startswith(b"\0")}
            #: The entry of each tensor, in order of name.
            self.entries = {key.decode(): entry for key, entry in entries.items() if key not in self._parts}

    def _read_header(self, record: bytes) -> int:
        header = bundle.Header.FromString(record)
        if header.num_shards < 1:
            raise Damaged("it has no header")
        if header.version.min_consumer > bundle.VERSION or bundle.VERSION in header.version.bad_consumers:
            raise errors.UnimplementedError(None, None, f"{self.prefix} is in a later version of the format.")
        if header.endianness != header.LITTLE:
            raise errors.UnimplementedError(None, None, f"{self.prefix} was written on a big-endian machine.")
        return int(header.num_shards)

    def _entry(self, name: str) -> Any:
        if name not in self.entries:
            hint = "tf.train.list_variables shows what it holds."
            raise errors.NotFoundError(None, None, f"Key {name} not found in checkpoint {self.prefix}. {hint}")
        return self.entries[name]

    def shape(self, name: str) -> tuple[int, ...]:
        return _shape(self._entry(name))

    def dtype(self, name: str) -> DType:
        entry = self._entry(name)
        try:
            return as_dtype(entry.dtype).base_dtype
        except TypeError:
            complaint = f"{name} in {self.prefix} has the type {bundle.type_name(entry)}, which rtensor does not have."
            raise errors.UnimplementedError(None, None, complaint) from None

    def read(self, name: str) -> Array:
        """A new array with the tensor of this name. A partitioned variable is put together."""
        entry, dtype = self._entry(name), self.dtype(name)
        with op_errors(f"read {name} from {self.prefix}"), _data_loss(f"The tensor {name} in {self.prefix}"):
            _check_shape(_shape(entry), dtype)
            return self._read_parts(name, entry, dtype) if entry.slices else self._read_whole(entry, dtype)

    def keys_by_variable_name(self) -> dict[str, str]:
        """For an object-based checkpoint, the key of each variable whose name no other one has."""
        if bundle.OBJECT_GRAPH_KEY not in self.entries:
            return {}
        with _data_loss(f"The list of objects in {self.prefix}"):
            graph = bundle.ObjectGraph.FromString(self.read(bundle.OBJECT_GRAPH_KEY).item())
        tensors = [tensor for node in graph.nodes for tensor in node.attributes]
        uses = Counter(tensor.full_name for tensor in tensors)
        return {tensor.full_name: tensor.checkpoint_key for tensor in tensors if uses[tensor.full_name] == 1}

    def _shard_of(self, entry: Any) -> str:
        return bundle.shard_path(self.prefix, entry.shard_id, self.shard_count)

    def _read_whole(self, entry: Any, dtype: DType) -> Array:
        shape, path = _shape(entry), self._shard_of(entry)
        count = math.prod(shape)
        with open(path, "rb") as file:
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
        return array.reshape(shape)

    def _read_parts(self, name: str, entry: Any, dtype: DType) -> Array:
        shape = _shape(entry)
        regions = [_region(piece.extent, shape) for piece in entry.slices]
        parts = [self._parts.get(bundle.slice_key(name.encode(), piece.extent)) for piece in entry.slices]
        for region, part in zip(regions, parts, strict=True):
            if part is None or (part.dtype, _shape(part)) != (entry.dtype, tuple(x.stop - x.start for x in region)):
                raise Damaged("one of its parts is missing, or has another type or shape")
        count = math.prod(shape)
        if sum(math.prod(_shape(part)) for part in parts) != count:
            raise Damaged("its parts do not add up to its shape")
        if count > sum(map(os.path.getsize, set(map(self._shard_of, parts)))):
            raise Damaged("its shards are cut short")
        array, is_filled = np.empty(shape, dtype._numpy), np.zeros(shape, bool)
        for region, part in zip(regions, parts, strict=True):
            array[region], is_filled[region] = self._read_whole(part, dtype)[()], True
        if not is_filled.all():
            raise Damaged("its parts overlap")
        return array


def _shape(entry: Any) -> tuple[int, ...]:
    return tuple(dim.size for dim in entry.shape.dim)


def _check_shape(shape: tuple[int, ...], dtype: DType) -> None:
    if len(shape) > _RANK_LIMIT:
        raise Damaged(f"its rank is over the limit of {_RANK_LIMIT}")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) * dtype.size >> 63:
        raise Damaged(f"no array has the shape {list(shape)}")


def _region(extents: Any, shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Where a part lies in the whole. An extent without a length takes in its whole axis."""
    region = tuple(
        slice(extent.start, extent.start + extent.length if extent.HasField("length") else size)
        for extent, size in zip(extents, shape, strict=False)
    )
    if len(extents) != len(shape) or not all(0 <= x.start <= x.stop <= n for x, n in zip(region, shape, strict=True)):
        raise Damaged("one of its parts lies outside it")
    return region


def _not_a_prefix(path: str) -> str:
    if os.path.isdir(path):
        return f"{path} is a folder, not a checkpoint. tf.train.latest_checkpoint(folder) names the newest one in it."
    return (
        f"{path} is not the prefix of a checkpoint: there is no {bundle.index_path(path)}. Leave off an ending such "
        "as .index, .meta or .data-00000-of-00001. rtensor does not read V1 checkpoints, which are one file."
    )
