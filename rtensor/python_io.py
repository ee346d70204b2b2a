"""`tf.python_io`: writing and reading TFRecord files from Python."""

from __future__ import annotations

import weakref
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, Self

from rtensor._engine.core.errors import FailedPreconditionError
from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.durable import op_errors
from rtensor._formats.paths import local_path
from rtensor._formats.records import framing, input_files

__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]


class TFRecordCompressionType:
    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions:
    """How a TFRecord file is compressed. The settings after `compression_type` change its size, not its records."""

    def __init__(
        self,
        compression_type: Any = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type = compression_type
        self.compression_level = compression_level

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The name of the compression, given options, a `TFRecordCompressionType` or a name."""
        kind = (options.compression_type if isinstance(options, TFRecordOptions) else options) or ""
        name = input_files.COMPRESSIONS[kind] if isinstance(kind, int) and 0 < kind < 3 else kind
        if name not in input_files.COMPRESSIONS:
            raise ValueError(f"Not a valid compression_type: {options!r}. Use 'GZIP', 'ZLIB' or ''.")
        return str(name)


class TFRecordWriter:
    """Writes records to a new file. One that is never closed is completed when it is collected, or at exit."""

    def __init__(self, path: Any, options: Any = None) -> None:
        compression = TFRecordOptions.get_compression_type_string(options)
        level = getattr(options, "compression_level", None)
        header = 16 if compression == "GZIP" else 0  # zlib's way to ask for gzip's
        self._packer = compression and zlib.compressobj(-1 if level is None else level, wbits=zlib.MAX_WBITS + header)
        self._action = f"write '{local_path(path)}'"
        with op_errors(self._action):
            self._file = open(local_path(path), "wb")  # noqa: SIM115 (it stays open until `close`)
        self._finish = weakref.finalize(self, _finish, self._file, self._packer)

    def write(self, record: Any) -> None:
        if not isinstance(record, bytes | str):
            raise TypeError(f"A record is bytes, not {type(record).__name__}. For a message, use SerializeToString().")
        self._check_open()
        data = framing.frame(record.encode() if isinstance(record, str) else record)
        with op_errors(self._action):
            self._file.write(self._packer.compress(data) if self._packer else data)

    def flush(self) -> None:
        self._check_open()
        with op_errors(self._action):
            self._file.write(self._packer.flush(zlib.Z_SYNC_FLUSH) if self._packer else b"")
            self._file.flush()

    def close(self) -> None:
        with op_errors(self._action):
            self._finish()

    def _check_open(self) -> None:
        if self._file.closed:
            raise FailedPreconditionError(None, None, f"Cannot {self._action}: the writer is closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _finish(file: BinaryIO, packer: Any) -> None:
    with file:
        file.write(packer.flush() if packer else b"")


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    """The records of a file. A damaged one raises `DataLossError`."""
    return input_files.tf_records(local_path(path), TFRecordOptions.get_compression_type_string(options))


declare_names(__name__)
