"""LevelDB's sorted table, which is the form of a checkpoint's index, and of a whole V1 checkpoint.

A table is blocks of sorted entries, then a block that says where those lie, then a footer that says where that lies.
"""

from __future__ import annotations

import bisect
import functools
import io
import itertools
import operator
import os
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, TypeAlias

from rtensor._formats.checksums import crc32c, mask

#: The most bytes in a table that is read whole, and in its keys once their shared beginnings are written out.
SIZE_LIMIT = 256 << 20
#: The most bytes in one key.
KEY_LIMIT = 64 << 10
#: The most bytes in a block that is read by itself. It holds a protocol buffer.
_VALUE_LIMIT = 2 << 30

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE = 48
_BLOCK_SIZE = 256 << 10
_WHOLE_KEY_EVERY = 16
_UNCOMPRESSED, _SNAPPY = b"\0", b"\1"
#: Snappy's densest element makes 64 bytes out of 3.
MOST_EXPANSION = 22
_WORD = struct.Struct("<I")

_Entry: TypeAlias = tuple[bytes, bytes]


class Damaged(Exception):
    """The bytes are not what the format allows. The message continues "... is damaged: "."""


class Unreadable(Exception):
    """The bytes may be sound, but are past a limit or of another kind. The message continues "... cannot be read: "."""


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """`count` numbers from `position` on, and the position after them."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        if position >= len(data) or shift > 63:
            raise Damaged("a number has no end")
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position


def encode(entries: Mapping[bytes, bytes]) -> bytes:
    """The table of these keys and values."""
    table = bytearray()

    def append(block: bytes) -> bytes:
        location = varint(len(table)) + varint(len(block))
        table.extend(block + _UNCOMPRESSED + _checksum(block, _UNCOMPRESSED))
        return location

    groups = list(_in_groups(sorted(entries.items())))
    bounds = [group[-1][0] for group in groups[:-1]] + [_short_successor(groups[-1][-1][0])]
    index = [(bound, append(_block(group, _WHOLE_KEY_EVERY))) for bound, group in zip(bounds, groups, strict=True)]
    locations = append(_block([], 1)) + append(_block(index, 1))  # the empty block lists filters
    return bytes(table + locations.ljust(_FOOTER_SIZE - len(_MAGIC), b"\0") + _MAGIC)


def _in_groups(entries: Sequence[_Entry]) -> Iterator[Sequence[_Entry]]:
    start = size = 0
    for end, (key, value) in enumerate(entries):
        if size >= _BLOCK_SIZE:
            yield entries[start:end]
            start, size = end, 0
        size += len(key) + len(value)
    yield entries[start:]


def _short_successor(key: bytes) -> bytes:
    """A short key that is not before `key`."""
    rest = key.lstrip(b"\xff")
    return key[: -len(rest)] + bytes([rest[0] + 1]) if rest else key


def _block(entries: Sequence[_Entry], whole_key_every: int) -> bytes:
    """A key leaves out what it shares with the one before, except at the restarts, from which readers search."""
    block, restarts, previous = bytearray(), [0], b""
    for number, (key, value) in enumerate(entries):
        if number and number % whole_key_every == 0:
            restarts.append(len(block))
            previous = b""
        shared = sum(itertools.takewhile(bool, map(operator.eq, previous, key)))
        block += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:] + value
        previous = key
    return bytes(block) + b"".join(map(_WORD.pack, [*restarts, len(restarts)]))


def has_footer(file: BinaryIO) -> bool:
    """Whether a file ends as a table does."""
    if file.seek(0, os.SEEK_END) < _FOOTER_SIZE:
        return False
    file.seek(-len(_MAGIC), os.SEEK_END)
    return file.read() == _MAGIC


def decode(table: bytes) -> dict[bytes, bytes]:
    """The keys and values of a table, with its checksums verified."""
    return dict(_entries(_all_blocks(io.BytesIO(table))))


def _all_blocks(file: BinaryIO) -> Iterator[bytes]:
    room = SIZE_LIMIT
    for _, offset, size in _index(_index_block(file)):
        yield (block := _read_block(file, offset, size, room))
        room -= len(block)


def find(file: BinaryIO, key: bytes) -> bytes:
    """The value of one key, or no bytes. Only its block is read."""
    index = _index(_index_block(file))
    position = bisect.bisect_left(index, key, key=lambda block: block[0])
    blocks = (_read_block(file, offset, size, _VALUE_LIMIT) for _, offset, size in index[position : position + 1])
    return next((value for other, value in _entries(blocks) if other == key), b"")


def _index_block(file: BinaryIO) -> bytes:
    if not has_footer(file):
        raise Unreadable("it is cut short, or is another kind of file")
    file.seek(-_FOOTER_SIZE, os.SEEK_END)
    (_, _, offset, size), _ = read_varints(file.read(), 0, 4)
    return _read_block(file, offset, size, SIZE_LIMIT)


@functools.lru_cache(1)  # `find` needs it for each key
def _index(block: bytes) -> list[tuple[bytes, int, int]]:
    """For each block, a key that is not before its last, its offset and its size."""
    index, end = [], 0
    for bound, location in _entries([block]):
        (offset, size), _ = read_varints(location, 0, 2)
        if offset < end:
            raise Damaged("its blocks overlap")
        end = offset + size
        index.append((bound, offset, size))
    return index


def _read_block(file: BinaryIO, offset: int, size: int, room: int) -> bytes:
    """`room` is the most bytes that a compressed block may come to."""
    if offset + size + len(_UNCOMPRESSED) + _WORD.size > file.seek(0, os.SEEK_END):
        raise Damaged("a block lies outside it")
    file.seek(offset)
    block, compression, checksum = file.read(size), file.read(len(_UNCOMPRESSED)), file.read(_WORD.size)
    if checksum != _checksum(block, compression):
        raise Damaged("a block does not match its checksum")
    if compression == _SNAPPY:
        block = _decompressed(block, room)
    elif compression != _UNCOMPRESSED:
        raise Unreadable(f"a block has the compression {compression[0]}, and rtensor knows only Snappy")
    if len(block) < _WORD.size:
        raise Damaged("a block is too short")
    return block


def _decompressed(block: bytes, room: int) -> bytes:
    import cramjam  # few checkpoints need it

    (size,), _ = read_varints(block, 0, 1)
    if size > MOST_EXPANSION * len(block):
        raise Damaged("a compressed block states a size that it cannot have")
    if size > room:
        raise Unreadable(f"decompressed, it is over the limit of {max(room, SIZE_LIMIT) >> 20} MiB")
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise Damaged(f"a block cannot be decompressed ({error})") from None


def _checksum(block: bytes, compression: bytes) -> bytes:
    return _WORD.pack(mask(crc32c(compression, crc32c(block))))


def _entries(blocks: Iterable[bytes]) -> Iterator[_Entry]:
    key_bytes = 0
    for key, value in itertools.chain.from_iterable(map(_entries_of, blocks)):
        if (key_bytes := key_bytes + len(key)) > SIZE_LIMIT:
            raise Unreadable(f"its keys are over the limit of {SIZE_LIMIT >> 20} MiB")
        yield key, value


def _entries_of(block: bytes) -> Iterator[_Entry]:
    (restarts,) = _WORD.unpack(block[-_WORD.size :])
    end = len(block) - (restarts + 1) * _WORD.size
    position, key = 0, b""
    while position != end:
        (shared, own, value_size), start = read_varints(block, position, 3)
        position = start + own + value_size
        if shared > len(key) or position > end:
            raise Damaged("an entry lies outside its block")
        if shared + own > KEY_LIMIT:
            raise Unreadable(f"a key is over the limit of {KEY_LIMIT >> 10} KiB")
        key = key[:shared] + block[start : start + own]
        yield key, block[start + own : position]
