"""The global heaps of an HDF5 file, which hold its strings of variable length.

HDF5 steps through a heap by the sizes of its objects. A size of 0 keeps it in a loop that Ctrl-C does not end.
"""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

_SIGNATURE = b"GCOL\x01"
#: Of a heap and of each object in it: an object's index, and the size.
_HEADER = struct.Struct("<H6xQ")
_SMALLEST_HEAP, _BLOCK = 4096, 1 << 20


def _starts(file: BinaryIO, size: int) -> Iterator[int]:
    for offset in range(0, size, _BLOCK):
        file.seek(offset)
        yield from (
            offset + match.start() for match in re.finditer(_SIGNATURE, file.read(_BLOCK + len(_SIGNATURE) - 1))
        )


def _is_sound(heap: bytes) -> bool:
    position = _HEADER.size
    while position + _HEADER.size <= len(heap):
        index, size = _HEADER.unpack_from(heap, position)
        step = _HEADER.size + -(-size // 8) * 8 if index else size  # object 0 is the free space, header included
        if not 0 < step <= len(heap) - position:
            return False
        position += step
    return True


def check(file: BinaryIO) -> None:
    """Raise `ValueError` if a heap is damaged. The heaps are found by their signature."""
    bytes_left = file_size = file.seek(0, os.SEEK_END)
    for start in _starts(file, file_size - _SMALLEST_HEAP + 1):
        file.seek(start)
        _, size = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        if _SMALLEST_HEAP <= size <= file_size - start:  # HDF5 itself refuses any other
            file.seek(start)
            if (bytes_left := bytes_left - size) < 0 or not _is_sound(file.read(size)):
                raise ValueError(f"the strings at byte {start:,} are damaged")
