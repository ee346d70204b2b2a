"""LevelDB's sorted table, which is the form of a checkpoint's index.

A table is blocks of sorted entries, then a block that says where those lie, then a footer that says where that lies.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from rtensor.formats.checksums import masked_crc32c

#: The most bytes in a table, and in its keys once their shared beginnings are written out.
SIZE_LIMIT = 256 << 20
#: The most bytes in one key.
KEY_LIMIT = 64 << 10

_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_FOOTER_SIZE = 48
_BLOCK_SIZE = 256 << 10
_WHOLE_KEY_EVERY = 16
_UNCOMPRESSED = b"\0"
_WORD = struct.Struct("<I")

_Entry: TypeAlias = tuple[bytes, bytes]


class Damaged(Exception):
    """The bytes are not what the format allows. The message continues "... is damaged: "."""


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
        table.extend(block + _UNCOMPRESSED + _WORD.pack(masked_crc32c(block + _UNCOMPRESSED)))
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
        shared = len(os.path.commonprefix([previous, key]))  # noqa: RUF071 (these are not paths)
        block += varint(shared) + varint(len(key) - shared) + varint(len(value)) + key[shared:] + value
        previous = key
    return bytes(block) + b"".join(map(_WORD.pack, [*restarts, len(restarts)]))


def decode(table: bytes) -> dict[bytes, bytes]:
    """The keys and values of a table, with its checksums verified."""
    if len(table) < _FOOTER_SIZE or not table.endswith(_MAGIC):
        raise Damaged("it is cut short, or is not a table at all")
    (_, _, *index_location), _ = read_varints(table, len(table) - _FOOTER_SIZE, 4)
    entries: dict[bytes, bytes] = {}
    end = key_bytes = 0
    for _, location in _entries(_read_block(table, *index_location)):
        (offset, size), _ = read_varints(location, 0, 2)
        if offset < end:
            raise Damaged("its blocks overlap")
        end = offset + size
        for key, value in _entries(_read_block(table, offset, size)):
            key_bytes += len(key)
            if key_bytes > SIZE_LIMIT:
                raise Damaged(f"its keys are over the limit of {SIZE_LIMIT >> 20} MiB")
            entries[key] = value
    return entries


def _read_block(table: bytes, offset: int, size: int) -> bytes:
    end = offset + size + len(_UNCOMPRESSED)
    if size < _WORD.size or end + _WORD.size > len(table):
        raise Damaged("a block lies outside it")
    if masked_crc32c(table[offset:end]) != _WORD.unpack_from(table, end)[0]:
        raise Damaged("a block does not match its checksum")
    if table[offset + size : end] != _UNCOMPRESSED:
        raise Damaged("a block is compressed, which in TensorFlow's checkpoints none is")
    return table[offset : offset + size]


def _entries(block: bytes) -> Iterator[_Entry]:
    (restarts,) = _WORD.unpack(block[-_WORD.size :])
    end = len(block) - (restarts + 1) * _WORD.size
    position, key = 0, b""
    while position != end:
        (shared, own, value_size), start = read_varints(block, position, 3)
        position = start + own + value_size
        if shared > len(key) or position > end:
            raise Damaged("an entry lies outside its block")
        if shared + own > KEY_LIMIT:
            raise Damaged(f"a key is over the limit of {KEY_LIMIT >> 10} KiB")
        key = key[:shared] + block[start : start + own]
        yield key, block[start + own : position]
