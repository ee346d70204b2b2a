"""The lengths that an HDF5 file states for its strings of variable length.

HDF5 takes and clears the memory for such a string before it checks the length, which can be 4 GiB. It has no call that
gives the length alone, so this reads it from the file.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import BinaryIO

#: What stands for a string in an attribute or a dataset: its length, and its place in a heap.
_REFERENCE = struct.Struct("<I12x")
#: Of an object's header: the version, and the size of the first block of messages.
_PREFIX = struct.Struct("<B7xI4x")
#: Of a message: the type and the size.
_MESSAGE = struct.Struct("<HH4x")
#: Of an attribute's message: the version, and the sizes of the name, the datatype and the dataspace.
_PARTS = struct.Struct("<BxHHH")
_ATTRIBUTE, _CONTINUATION, _VARIABLE_LENGTH = 0x0C, 0x10, 9


def _messages(file: BinaryIO, base: int, address: int) -> Iterator[tuple[int, bytes]]:
    """Those of a header that HDF5 has loaded. Later versions than 1 have checksums, and HDF5 finds their damage."""
    file.seek(base + address)
    version, size = _PREFIX.unpack(file.read(_PREFIX.size))
    blocks = [(address + _PREFIX.size, size)] if version == 1 else []
    for start, size in blocks:
        file.seek(base + start)
        block, position = file.read(size), 0
        while position + _MESSAGE.size <= len(block):
            kind, length = _MESSAGE.unpack_from(block, position)
            position += _MESSAGE.size + length
            if kind == _CONTINUATION:
                blocks.append(struct.unpack_from("<QQ", block, position - length))
            yield kind, block[position - length : position]


def _total(references: bytes) -> int:
    whole = len(references) - len(references) % _REFERENCE.size
    return sum(length for (length,) in _REFERENCE.iter_unpack(references[:whole]))


def in_attributes(file: BinaryIO, base: int, address: int) -> int:
    """The total for all attributes of the object at `address`. Addresses count from `base`."""
    total = 0
    for message in (message for kind, message in _messages(file, base, address) if kind == _ATTRIBUTE):
        version, *sizes = _PARTS.unpack_from(message)
        name, datatype, dataspace = (-(-size // 8) * 8 for size in sizes) if version == 1 else sizes
        rest = message[_PARTS.size + (version == 3) + name :]  # version 3 adds a byte for the name's encoding
        if rest[0] & 0xF == _VARIABLE_LENGTH:
            total += _total(rest[datatype + dataspace :])
    return total


def in_dataset(file: BinaryIO, offset: int, count: int) -> int:
    """The total for the strings of a contiguous dataset."""
    file.seek(offset)
    return _total(file.read(count * _REFERENCE.size))
