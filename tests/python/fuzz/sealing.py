"""Files with checksums, in a form that can be mutated. The right checksums are put in afterwards."""

import struct
from contextlib import suppress
from pathlib import Path

from rtensor import string
from rtensor._formats.checkpoints import bundle, table, v1_reader
from rtensor._formats.checksums import masked_crc32c
from rtensor._formats.protos.schema import declare, message
from rtensor._formats.records import framing

_declared = declare(
    message("Row", "bytes key = 1", "BundleEntryProto entry = 2", "SavedTensorSlices record = 3"),
    message("OpenTable", "BundleHeaderProto header = 1", "repeated Row rows = 2", "bytes shard = 3"),
)
OpenTable = _declared.OpenTable


def open_bundle(prefix):
    rows = table.decode(Path(bundle.index_path(prefix)).read_bytes())
    return OpenTable(
        header=bundle.Header.FromString(rows.pop(bundle.HEADER_KEY)),
        rows=[{"key": key, "entry": bundle.Entry.FromString(value)} for key, value in rows.items()],
        shard=Path(bundle.shard_path(prefix, 0, 1)).read_bytes(),
    ).SerializeToString()


def write_bundle(opened, prefix):
    rows = {}
    for row in opened.rows:
        entry = row.entry
        stored = opened.shard[entry.offset : entry.offset + entry.size]
        if entry.dtype != string.as_datatype_enum:  # those keep theirs
            entry.crc32c = masked_crc32c(stored)
        rows[row.key] = entry.SerializeToString()
    Path(bundle.index_path(prefix)).write_bytes(table.encode(rows | {b"": opened.header.SerializeToString()}))
    Path(bundle.shard_path(prefix, 0, 1)).write_bytes(opened.shard)


def open_v1(path):
    rows = table.decode(path.read_bytes()).items()
    return OpenTable(
        rows=[{"key": key, "record": v1_reader.Record.FromString(x)} for key, x in rows]
    ).SerializeToString()


def v1_table(opened):
    return table.encode({b"": b""} | {row.key: row.record.SerializeToString() for row in opened.rows})


def resealed_table(data):
    """The bytes of a table, with the checksums of as many blocks as can still be found."""
    sealed = bytearray(data)

    def seal(offset, size):
        end = offset + size + 1
        struct.pack_into("<I", sealed, end, masked_crc32c(bytes(sealed[offset:end])))
        return bytes(sealed[offset : offset + size])

    with suppress(table.Damaged, table.Unreadable, struct.error, IndexError, OverflowError):
        (_, _, *location), _ = table.read_varints(data[-48:], 0, 4)
        for _, offset, size in table._index(seal(*location)):
            seal(offset, size)
    return bytes(sealed)


def resealed_records(data):
    """The bytes of a file of records, with right checksums for whatever lengths it now states."""
    sealed, position = bytearray(data), 0
    with suppress(struct.error, IndexError, OverflowError):
        while True:
            [size] = struct.unpack_from("<Q", sealed, position)
            for start, end in ((position, position + 8), (position + 12, position + 12 + size)):
                struct.pack_into("<I", sealed, end, masked_crc32c(bytes(sealed[start:end])))
            position += size + framing.OVERHEAD
    return bytes(sealed)
