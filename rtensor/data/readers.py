"""Readers, which take file names from a queue and give the records of those files."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.errors import OutOfRangeError, Refusal
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.operation import Operation
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.runtime.resources import HANDLE, Resource, boxed
from rtensor._formats.paths import local_path
from rtensor._formats.records import framing, input_files
from rtensor.data._resource_ops import register_method, register_resource
from rtensor.data.files import contents_of
from rtensor.data.queue_state import Queue
from rtensor.python_io import TFRecordOptions

#: A key that tells where each record is, and the record.
_Records: TypeAlias = Iterator[tuple[bytes, bytes]]


class _Reader(Resource):
    def __init__(self, read_file: Callable[[bytes], _Records]) -> None:
        super().__init__()
        self._read_file = read_file
        self.reset()

    def reset(self) -> None:
        self._records: _Records | None = None
        self.record_count = self.file_count = 0

    def _next_in_file(self) -> tuple[bytes, bytes] | None:
        if self._records is None:
            return None
        if (record := next(self._records, None)) is None:
            self._records = None
            self.file_count += 1
        else:
            self.record_count += 1
        return record

    def read(self, names: Queue) -> tuple[bytes, bytes]:
        empty: set[bytes] = set()
        repeats = 0
        while (record := self._next_in_file()) is None:
            [[name]] = names.take(1)
            if not isinstance(name, bytes):
                raise Refusal(f"needs a queue of single file names, but got {name!r}")
            repeats = repeats + 1 if name in empty else 0
            empty.add(name)
            if repeats > 1000 * len(empty):
                raise Refusal(f"finds no record in '{local_path(name)}', nor in any other file", kind=OutOfRangeError)
            self._records = self._read_file(name)
        return record

    def read_up_to(self, names: Queue, count: int) -> list[Any]:
        """Stops at the end of a file."""
        found = [self.read(names), *itertools.islice(iter(self._next_in_file, None), count - 1)] if count > 0 else []
        return [np.array([record[part] for record in found], object) for part in (0, 1)]


def _numbered(name: bytes, found: Iterator[bytes], first: int) -> _Records:
    return ((b"%b:%d" % (name, number), record) for number, record in enumerate(found, first))


def _lines(name: bytes, skip_header_lines: int) -> _Records:
    return itertools.islice(_numbered(name, input_files.lines(local_path(name)), 1), skip_header_lines, None)


def _fixed(
    name: bytes, encoding: str, record_bytes: int, header_bytes: int, footer_bytes: int, hop_bytes: int
) -> _Records:
    found = input_files.fixed_records(local_path(name), encoding, record_bytes, header_bytes, footer_bytes, hop_bytes)
    return _numbered(name, found, 0)


def _tf_records(name: bytes, compression_type: str) -> _Records:
    offset = 0
    for record in input_files.tf_records(local_path(name), compression_type):
        yield b"%b:%d" % (name, offset), record
        offset += len(record) + framing.OVERHEAD


def _whole(name: bytes) -> _Records:
    yield name, contents_of(local_path(name))


def _register(op_type: str, read_file: Callable[..., _Records], **attrs: Attr) -> None:
    def make(**settings: Any) -> _Reader:
        return _Reader(lambda name: read_file(name, **settings))

    register_resource(op_type, make, "reader_handle", **attrs)


_register("TextLineReaderV2", _lines, skip_header_lines=attr.int(0), **attr.SHARING)
_register(
    "FixedLengthRecordReaderV2", _fixed, header_bytes=attr.int(0), record_bytes=attr.int, footer_bytes=attr.int(0),
    hop_bytes=attr.int(0), **attr.SHARING, encoding=attr.string(""),
)  # fmt: skip
_register("TFRecordReaderV2", _tf_records, **attr.SHARING, compression_type=attr.string(""))
_register("WholeFileReaderV2", _whole, **attr.SHARING)
_register("IdentityReaderV2", lambda name: iter([(name, name)]), **attr.SHARING)

_READER, _NAMES = Input("reader_handle", HANDLE), Input("queue_handle", HANDLE)
_PAIR, _COUNT = (dtypes.string, dtypes.string), (dtypes.int64,)
register_method(
    "ReaderReadV2", (_READER, _NAMES), lambda reader, names: [*map(boxed, reader.read(names))], _PAIR,
    ("key", "value"), lambda *_: [(), ()],
)  # fmt: skip
register_method(
    "ReaderReadUpToV2", (_READER, _NAMES, Input("num_records", dtypes.int64)), _Reader.read_up_to, _PAIR,
    ("keys", "values"), lambda *_: [(None,)] * 2,
)  # fmt: skip
register_method(
    "ReaderNumRecordsProducedV2",
    (_READER,),
    lambda reader: np.int64(reader.record_count),
    _COUNT,
    ("records_produced",),
)
register_method(
    "ReaderNumWorkUnitsCompletedV2",
    (_READER,),
    lambda reader: np.int64(reader.file_count),
    _COUNT,
    ("units_completed",),
)
register_method("ReaderResetV2", (_READER,), _Reader.reset)


class ReaderReadV2(NamedTuple):
    key: Tensor
    value: Tensor


class ReaderReadUpToV2(NamedTuple):
    keys: Tensor
    values: Tensor


class ReaderBase:
    def __init__(self, reader_ref: Tensor, supports_serialize: bool = False) -> None:
        if executing_eagerly():
            raise RuntimeError("Readers are not supported when eager execution is enabled. Use tf.data.")
        self.reader_ref, self.supports_serialize = reader_ref, supports_serialize

    def read(self, queue: Any, name: str | None = None) -> ReaderReadV2:
        """The key and the value of the next record. At the end of a file, it takes another name from `queue`."""
        names = getattr(queue, "queue_ref", queue)
        return ReaderReadV2(*create("ReaderReadV2", self.reader_ref, names, name=name).outputs)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> ReaderReadUpToV2:
        """Vectors of keys and of values."""
        names = getattr(queue, "queue_ref", queue)
        return ReaderReadUpToV2(*create("ReaderReadUpToV2", self.reader_ref, names, num_records, name=name).outputs)

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return apply("ReaderNumRecordsProducedV2", self.reader_ref, name=name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return apply("ReaderNumWorkUnitsCompletedV2", self.reader_ref, name=name)

    def reset(self, name: str | None = None) -> Operation:
        return create("ReaderResetV2", self.reader_ref, name=name)


class TextLineReader(ReaderBase):
    """Each line is a record."""

    def __init__(self, skip_header_lines: int | None = None, name: str | None = None) -> None:
        super().__init__(apply("TextLineReaderV2", name=name, skip_header_lines=int(skip_header_lines or 0)))


class FixedLengthRecordReader(ReaderBase):
    """Each run of `record_bytes` is a record."""

    def __init__(
        self,
        record_bytes: int,
        header_bytes: int | None = None,
        footer_bytes: int | None = None,
        hop_bytes: int | None = None,
        name: str | None = None,
        encoding: str | None = None,
    ) -> None:
        given = {
            "record_bytes": record_bytes,
            "header_bytes": header_bytes,
            "footer_bytes": footer_bytes,
            "hop_bytes": hop_bytes,
        }
        sizes: dict[str, Any] = {label: int(size or 0) for label, size in given.items()}
        if record_bytes < 1 or min(sizes.values()) < 0:
            raise ValueError(f"A record needs at least one byte, and no size can be negative: {sizes}")
        super().__init__(apply("FixedLengthRecordReaderV2", name=name, encoding=encoding or "", **sizes))


class TFRecordReader(ReaderBase):
    """Reads TFRecord files."""

    def __init__(self, name: str | None = None, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        super().__init__(apply("TFRecordReaderV2", name=name, compression_type=compression))


class WholeFileReader(ReaderBase):
    """Each file is one record, whose key is its name."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(apply("WholeFileReaderV2", name=name))


class IdentityReader(ReaderBase):
    """Each string in the queue is both key and value."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(apply("IdentityReaderV2", name=name))
