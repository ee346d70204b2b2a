"""Opening a file of input, which may be compressed, and cutting it into lines or records."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

from rtensor._engine.core.errors import DataLossError, InvalidArgumentError
from rtensor._formats.durable import op_errors
from rtensor._formats.records.framing import read_records, read_up_to

COMPRESSIONS = ("", "ZLIB", "GZIP")
_BUFFER_BYTES = 2**16
_TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")


class _Inflater(io.RawIOBase):
    """The data of a zlib stream."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._stream = zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._stream.eof:
            packed = self._stream.unconsumed_tail or self._file.read(io.DEFAULT_BUFFER_SIZE)
            if data := self._stream.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if not packed:
                raise EOFError("the stream is cut short")
        return 0


class _Positioned(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = os.pread(self._file.fileno(), len(buffer), self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _unshared(file: BinaryIO) -> BinaryIO:
    """A reader with its own position. The system's is shared with forked processes, which would take its data."""
    if sys.platform == "win32" or not file.seekable():
        return file
    return io.BufferedReader(_Positioned(file), _BUFFER_BYTES)


@contextmanager
def opened(path: str, compression: str = "") -> Iterator[BinaryIO]:
    """A buffered stream of the file's data. Whatever goes wrong in reading it is one of `tf.errors`."""
    if compression not in COMPRESSIONS:
        raise InvalidArgumentError(
            None, None, f"The compression type must be '', 'ZLIB' or 'GZIP', not {compression!r}."
        )
    with op_errors(f"read '{path}'"), open(path, "rb") as shared:
        file = _unshared(shared)
        try:
            if compression:
                yield cast(
                    BinaryIO,
                    gzip.GzipFile(fileobj=file) if compression == "GZIP" else io.BufferedReader(_Inflater(file)),
                )
            else:
                yield file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DataLossError(None, None, f"Cannot read '{path}' as {compression} data: {error}") from None


def lines(path: str, compression: str = "") -> Iterator[bytes]:
    """Each line, without carriage returns or a UTF-8 byte-order mark. A CSV or TSV file loses its blank last lines."""
    found = _all_lines(path, compression)
    return without_blank_end(found) if path.lower().endswith(_TABLE_SUFFIXES) else found


def _all_lines(path: str, compression: str) -> Iterator[bytes]:
    with opened(path, compression) as file:
        line = file.readline().removeprefix(codecs.BOM_UTF8)
        if line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InvalidArgumentError(None, None, f"'{path}' is UTF-16 text. Save it as UTF-8.")
        if b"\r" in line.rstrip(b"\r\n") and not line.endswith(b"\n"):
            raise InvalidArgumentError(None, None, f"The lines of '{path}' end in CR alone. Save it with LF or CRLF.")
        if line:
            yield line.translate(None, b"\r\n")
        for line in file:
            yield line.translate(None, b"\r\n")


def without_blank_end(found: Iterator[bytes]) -> Iterator[bytes]:
    held: deque[bytes] = deque()
    for line in found:
        held.append(line)
        while held and line.strip(b" \x1a"):  # DOS ends a file with control-Z
            yield held.popleft()


def tf_records(path: str, compression: str = "") -> Iterator[bytes]:
    with opened(path, compression) as file:
        if not compression and cast(io.BufferedReader, file).peek(3).startswith(b"\x1f\x8b\x08"):
            path += "', which looks like a file with the compression type 'GZIP"
        yield from read_records(file, path)


def fixed_records(
    path: str, compression: str, size: int, header: int, footer: int, hop: int = 0, is_strict: bool = False
) -> Iterator[bytes]:
    """Runs of `size` bytes that start `hop` apart. If `is_strict`, they must fill the file exactly."""
    hop = hop or size
    with opened(path, compression) as file:
        if is_strict and not compression and ((body := os.path.getsize(path) - header - footer) % size or body < 0):
            raise InvalidArgumentError(
                None, None, f"Without its header and footer, '{path}' has {body:,} bytes: no multiple of {size:,}."
            )
        read_up_to(file, header)
        window = b""
        while len(window := window + read_up_to(file, size + footer - len(window))) == size + footer:
            yield window[:size]
            read_up_to(file, max(0, hop - len(window)))
            window = window[hop:]
