"""The framing of event files and TFRecord files.

A record is its length in 8 bytes, the checksum of those, the data, and the checksum of the data.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

from rtensor._engine.core.errors import DataLossError
from rtensor._formats.checksums import masked_crc32c

#: The longest record, which is the longest protocol buffer.
SIZE_LIMIT = 2**31 - 1

_PIECE = 2**20
_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")

#: The bytes that a record takes besides its data.
OVERHEAD = _LENGTH.size + 2 * _CHECKSUM.size


def frame(data: bytes) -> bytes:
    """`data` as one record."""
    if len(data) > SIZE_LIMIT:
        raise ValueError(f"A record holds at most {SIZE_LIMIT:,} bytes, not {len(data):,}.")
    length = _LENGTH.pack(len(data))
    return b"".join([length, _checksum(length), data, _checksum(data)])


def read_records(file: BinaryIO, name: str) -> Iterator[bytes]:
    """The data of each record in a buffered stream, up to the first damaged one. `name` is for the error."""
    offset = 0

    def damage(fault: str) -> DataLossError:
        return DataLossError(None, None, f"{fault} record at {offset} in '{name}'")

    def verified(data: bytes, size: int) -> bytes:
        checksum = file.read(_CHECKSUM.size)
        if len(data) < size or len(checksum) < _CHECKSUM.size:
            raise damage("truncated")
        if checksum != _checksum(data):
            raise damage("corrupted")
        return data

    while length := file.read(_LENGTH.size):
        [size] = _LENGTH.unpack(verified(length, _LENGTH.size))
        if size > SIZE_LIMIT:
            raise damage(f"oversized ({size:,} bytes, but the limit is {SIZE_LIMIT:,})")
        yield verified(read_up_to(file, size), size)
        offset += size + OVERHEAD


def read_up_to(file: BinaryIO, size: int) -> bytes:
    """`file.read(size)`, in pieces, so that a false size costs no more memory than the file has data."""
    if size <= _PIECE:
        return file.read(size)
    pieces = []
    while size and (piece := file.read(min(size, _PIECE))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _checksum(data: bytes) -> bytes:
    return _CHECKSUM.pack(masked_crc32c(data))
