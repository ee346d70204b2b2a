"""TensorBundle, the V2 checkpoint: what its reader and its writer share.

A bundle is `PREFIX.index`, a table from names to entries, and the shards `PREFIX.data-00000-of-00001` and so on, which
hold the tensors' bytes end to end. The entry under the empty name is a header, with the number of shards.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core.static import Array
from rtensor._formats.checkpoints.table import Damaged, read_varints, varint
from rtensor._formats.checksums import crc32c, mask, masked_crc32c
from rtensor._formats.paths import folded
from rtensor._formats.protos import messages
from rtensor._formats.protos.schema import declare, enum, message, oneof

VERSION = 1
HEADER_KEY = b""
#: The tensor in which an object-based checkpoint, as TensorFlow 2 writes them, describes its objects.
OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"

_declared = declare(
    message(
        "BundleHeaderProto",
        enum("Endianness", LITTLE=0, BIG=1),
        "int32 num_shards = 1",
        "Endianness endianness = 2",
        "VersionDef version = 3",
    ),
    message(
        "TensorSliceProto",
        message("Extent", "int64 start = 1", oneof("has_length", "int64 length = 2")),
        "repeated Extent extent = 1",
    ),
    message(
        "BundleEntryProto",
        "DataType dtype = 1",
        "TensorShapeProto shape = 2",
        "int32 shard_id = 3",
        "int64 offset = 4",
        "int64 size = 5",
        "fixed32 crc32c = 6",
        "repeated TensorSliceProto slices = 7",
    ),
    message(
        "TrackableObjectGraph",
        message(
            "TrackableObject",
            message("ObjectReference", "int32 node_id = 1", "string local_name = 2"),
            message("SerializedTensor", "string name = 1", "string full_name = 2", "string checkpoint_key = 3"),
            message(
                "SlotVariableReference",
                "int32 original_variable_node_id = 1",
                "string slot_name = 2",
                "int32 slot_variable_node_id = 3",
            ),
            "repeated ObjectReference children = 1",
            "repeated SerializedTensor attributes = 2",
            "repeated SlotVariableReference slot_variables = 3",
        ),
        "repeated TrackableObject nodes = 1",
    ),
    message(
        "SaverDef",
        enum("CheckpointFormatVersion", LEGACY=0, V1=1, V2=2),
        "string filename_tensor_name = 1",
        "string save_tensor_name = 2",
        "string restore_op_name = 3",
        "int32 max_to_keep = 4",
        "bool sharded = 5",
        "float keep_checkpoint_every_n_hours = 6",
        "CheckpointFormatVersion version = 7",
    ),
)
Header = _declared.BundleHeaderProto
Entry = _declared.BundleEntryProto
Slice = _declared.TensorSliceProto
ObjectGraph = _declared.TrackableObjectGraph
SaverDef = _declared.SaverDef


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def shard_path(prefix: str, shard: int, count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{count:05}"


def shards_on_disk(prefix: str) -> list[str]:
    """The paths of all shards with this prefix, whether or not the index refers to them."""
    folder, stem = os.path.split(prefix)
    as_shard = re.compile(re.escape(folded(stem)) + r"(\.data-\d{5}-of-\d{5})").fullmatch
    endings = {shard[1] for name in os.listdir(folder or os.curdir) if (shard := as_shard(folded(name)))}
    return [prefix + ending for ending in sorted(endings) if os.path.lexists(prefix + ending)]


def type_name(entry: Any) -> str:
    """The entry's dtype as TensorFlow's files spell it, such as DT_FLOAT."""
    is_named = entry.dtype in messages.DataType.values()
    return str(messages.DataType.Name(entry.dtype) if is_named else entry.dtype)


class Part(NamedTuple):
    """A part of a partitioned variable: the shape of the whole, and a `Slice` for the place in that."""

    shape: tuple[int, ...]
    place: Any

    @classmethod
    def parse(cls, text: bytes) -> Part:
        """From the form that ops take: "6 3 2,4:-" is four rows from the third on, of a matrix of 6 by 3."""
        if not _PART.fullmatch(text):
            raise Damaged(f"{text[:80]!r} is not a shape and a slice")
        *sizes, axes = text.split()
        spans = (() if axis == b"-" else map(int, axis.split(b",")) for axis in axes.split(b":"))
        extents = [dict(zip(("start", "length"), span, strict=False)) for span in spans]
        part = cls(tuple(map(int, sizes)), Slice(extent=extents))
        region(part.place.extent, part.shape)
        return part


_PART = re.compile(rb"(\d{1,18} )+((-|\d{1,18},\d{1,18})(:(?!$)|$))+")


def region(extents: Sequence[Any], shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Where a part lies in the whole. An extent without a length takes in its whole axis."""
    axes = tuple(
        slice(extent.start, extent.start + extent.length if extent.HasField("length") else size)
        for extent, size in zip(extents, shape, strict=False)
    )
    if len(extents) != len(shape) or not all(0 <= x.start <= x.stop <= n for x, n in zip(axes, shape, strict=True)):
        raise Damaged("one of its parts lies outside it")
    return axes


def slice_key(name: bytes, extents: Sequence[Any]) -> bytes:
    """The key of one part of a partitioned variable. Its numbers are spelled so that the keys sort as they do."""
    escaped = b"\xff\0".join(run.replace(b"\0", b"\0\xff") for run in name.split(b"\xff"))
    numbers = [n for extent in extents for n in (extent.start, extent.length if extent.HasField("length") else -1)]
    rank = bytes([1, len(extents)]) if extents else b"\0"
    return b"\0" + escaped + b"\0\1" + rank + b"".join(map(_sortable, numbers))


def _sortable(number: int) -> bytes:
    """A number from -1 up, after a one bit for each byte that it takes."""
    size = number.bit_length() // 7 + 1
    return ((((1 << size) - 1) << 7 * size) + number).to_bytes(size)


def pack(array: Array) -> tuple[Sequence[bytes | Array], int]:
    """The pieces that stand for a tensor in a shard, and their checksum. No element is copied from a plain array.

    Strings are stored as all their lengths, a checksum of those, and then all their bytes.
    """
    if not array.dtype.hasobject:
        flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return [flat], masked_crc32c(flat)
    strings = array.ravel().tolist()
    lengths = list(map(len, strings))
    crc = _crc_of_lengths(lengths)
    guard = mask(crc).to_bytes(4, "little")
    for piece in (guard, *strings):
        crc = crc32c(piece, crc)
    return [b"".join(map(varint, lengths)), guard, *strings], mask(crc)


def unpack_strings(data: bytes, count: int) -> tuple[Array, int]:
    """The `count` strings in what `pack` gave, and their checksum."""
    lengths, start = read_varints(data, 0, count)
    position = start + 4
    if position + sum(lengths) != len(data):
        raise Damaged("the lengths of its strings do not add up")
    strings = np.empty(count, object)
    for index, length in enumerate(lengths):
        strings[index] = data[position : position + length]
        position += length
    return strings, mask(crc32c(memoryview(data)[start:], _crc_of_lengths(lengths)))


def _crc_of_lengths(lengths: Sequence[int]) -> int:
    return crc32c(b"".join(length.to_bytes(8 if length >> 32 else 4, "little") for length in lengths))
