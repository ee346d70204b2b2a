"""LMDB databases. The library trusts every offset in a file, so damage ends the process; this reader trusts none."""

from __future__ import annotations

import bisect
import itertools
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from rtensor._formats import durable
from rtensor.caffe import _files
from rtensor.caffe._errors import CaffeError, blaming, require

Record = tuple[bytes, bytes]

LONGEST_KEY = 511

_MAGIC = 0xBEEFC0DE
#: The size of a page's header, by the version of the format: LMDB 0.9 writes 1, and LMDB 1.0 writes 3.
_HEADER_SIZES = {1: 16, 3: 24}
#: Magic, version and page size; the main tree's flags, depth, pages of three kinds, records and root; the transaction.
_META = struct.Struct("<II16xI44x4xHHQQQQQ8xQ")
#: The size of a value, or the low part of a child's page number; flags, or the high part; the size of the key.
_NODE = struct.Struct("<IHH")
_BRANCH, _LEAF = 1, 2
_IN_OWN_PAGES = 1
_MOST_DEPTH, _LARGEST_PAGE, _LARGEST_VALUE = 32, 1 << 16, 2**31 - 1
_RECORDS_PER_COMMIT = 1000


class _Tree:
    """The main B+ tree of a `data.mdb`, as its last transaction left it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, os.fstat(file.fileno()).st_size
        for version, self._header in _HEADER_SIZES.items():
            first = _META.unpack(self._read(self._header, _META.size))
            if first[:2] == (_MAGIC, version):
                break
        else:
            raise CaffeError("It is not LMDB from a 64-bit, little-endian machine.")
        self._is_older, self._page_size = version == 1, first[2]
        require(_META.size < self._page_size <= _LARGEST_PAGE, f"It is damaged: a page has {self._page_size} bytes.")
        second = _META.unpack(self._read(self._page_size + self._header, _META.size))
        require(second[:3] == first[:3], "It is damaged: its two headers disagree.")
        latest = max(first, second, key=lambda meta: meta[-1])
        flags, self._depth, *pages, self.count, self._root, self.transaction = latest[3:]
        require((2 + sum(pages)) * self._page_size <= self._size, "It is cut short or damaged.")
        require(self.count, "It is empty.")
        require(not flags, "Its keys must be distinct and in plain order, without dupsort, integerkey or reverse_key.")
        require(0 < self._depth <= _MOST_DEPTH, f"It is damaged: its tree is {self._depth} deep.")
        self._bytes_left = self._size

    def _read(self, start: int, size: int) -> bytes:
        require(start + size <= self._size, "It is cut short or damaged.")
        self._file.seek(start)
        return self._file.read(size)

    def records(self, start: bytes) -> Iterator[Record]:
        """Those whose keys are `start` or later."""
        return self._below(self._root, self._depth, start)

    def _below(self, number: int, depth: int, start: bytes) -> Iterator[Record]:
        page = self._read(number * self._page_size, self._page_size)
        kind, end = struct.unpack_from("<HH", page, self._header - 6)
        count = (end - self._header if self._is_older else end) // 2
        is_sound = page[:8] == number.to_bytes(8, "little") and kind & 0xF == (_BRANCH if depth > 1 else _LEAF)
        require(is_sound and 0 < count <= len(page) // _NODE.size, f"Its page {number} is damaged.")
        self._spend(len(page))
        offsets = struct.unpack_from(f"<{count}H", page, self._header)

        def node(offset: int) -> tuple[int, int, bytes, int]:
            offset += 0 if self._is_older else self._header
            require(offset + _NODE.size <= len(page), f"Its page {number} is damaged.")
            size, flags, key_size = _NODE.unpack_from(page, offset)
            key_end = offset + _NODE.size + key_size
            return size, flags, page[key_end - key_size : key_end], key_end + (0 if self._is_older else key_size % 2)

        if depth > 1:  # the first child has no key
            first = bisect.bisect_right(offsets, start, lo=1, key=lambda offset: node(offset)[2]) - 1
            for low, high, _, _ in map(node, offsets[first:]):
                yield from self._below(high << 32 | low, depth - 1, start)
            return
        first = bisect.bisect_left(offsets, start, key=lambda offset: node(offset)[2])
        for size, flags, key, at in map(node, offsets[first:]):
            require(flags in (0, _IN_OWN_PAGES), "It is damaged, or holds named databases instead of records.")
            require(at + (8 if flags else size) <= len(page), f"Its page {number} is damaged.")
            yield key, self._large_value(page[at : at + 8], size) if flags else page[at : at + size]

    def _large_value(self, page_number: bytes, size: int) -> bytes:
        require(size <= _LARGEST_VALUE, f"It has a record of {size:,} bytes, and the most is {_LARGEST_VALUE:,}.")
        start = int.from_bytes(page_number, "little") * self._page_size
        require(self._read(start, 8) == page_number, "It is damaged: a record is not where its key says.")
        self._spend(size)
        return self._read(start + self._header, size)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        require(self._bytes_left >= 0, "It is cut short or damaged: its records come to more than the file.")


def read(path: str, at_once: int = 64) -> Iterator[bytes]:
    """The values in the order of their keys. After each `at_once` the file is closed, so others may write to it."""
    start, seen, transactions = b"", 0, set()
    while True:
        with blaming(f"Cannot read the database {path}"), open(os.path.join(path, "data.mdb"), "rb") as file:
            tree = _Tree(file)
            records = list(itertools.islice(tree.records(start), at_once + 1))
            is_sorted = all(a[0] < b[0] for a, b in itertools.pairwise(records))
            require(is_sorted and (not records or records[0][0] >= start), "It is damaged: its keys are out of order.")
            seen += len(records[:at_once])
            transactions.add(tree.transaction)
            is_last = len(records) <= at_once
            if is_last and len(transactions) == 1:
                require(seen == tree.count, f"It is damaged: it has {seen} of its {tree.count} records.")
        yield from (value for _, value in records[:at_once])
        if is_last:
            return
        start = records[-1][0]


def write(path: str, records: Iterable[Record]) -> None:
    """Make a new database. It appears only when it is complete."""
    lmdb, target, pending = _files.optional_library("lmdb"), os.path.abspath(path), iter(records)
    with blaming(f"Cannot write the database {path}"):
        require(not os.path.lexists(target), "It is there already. Remove it first.")
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=os.path.dirname(target)) as folder:
            os.mkdir(draft := os.path.join(folder, "database"))  # on Windows the library can make only an ASCII path
            try:
                with lmdb.open(draft, create=False) as database:
                    while batch := list(itertools.islice(pending, _RECORDS_PER_COMMIT)):
                        page_size = database.stat()["psize"]
                        pages = sum(len(value) // page_size + 4 for _, value in batch) + 4 * _MOST_DEPTH
                        database.set_mapsize((database.info()["last_pgno"] + pages) * page_size)
                        with database.begin(write=True) as transaction:
                            transaction.cursor().putmulti(batch)
            except lmdb.Error as error:
                raise CaffeError(error) from None
            durable.rename(draft, target)
