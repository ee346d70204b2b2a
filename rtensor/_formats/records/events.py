"""Event files, which TensorBoard reads: a record for each `Event`."""

import io
import os
import socket
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError

from rtensor._engine.core.errors import DataLossError
from rtensor._formats.durable import op_errors
from rtensor._formats.protos.messages import Event
from rtensor._formats.records.framing import frame, read_records

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND | getattr(os, "O_BINARY", 0)


class EventFile:
    """A new event file. It has no buffer, so an event outlives the process as soon as it is appended."""

    def __init__(self, folder: str, suffix: str, stem: str = "events") -> None:
        with op_errors(f"start an event file in '{folder}'"):
            os.makedirs(folder or os.curdir, exist_ok=True)
            self._path, self._file = _create(os.path.abspath(folder), stem, suffix)
        self.is_closed = False
        #: Gives up the descriptor. From then on the file is open only while an event is appended.
        self.release = weakref.finalize(self, _close, self._file)
        self.release.atexit = False  # a script's own exit handler may still write
        self.append(_version_event())

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def close(self) -> None:
        self.is_closed = True
        self.release()

    def append(self, event: bytes) -> None:
        """Write a serialized event, even if the file has been closed, as a signal handler may do at any moment."""
        record = frame(event)
        with op_errors(f"write to '{self._path}'"):
            try:
                _append_whole(self._file, record)
            except ValueError:
                if not self._file.closed:
                    raise
                if not self.exists():
                    os.makedirs(os.path.dirname(self._path), exist_ok=True)
                    record = frame(_version_event()) + record
                with io.FileIO(self._path, "a") as file:
                    _append_whole(file, record)


def _version_event() -> bytes:
    return bytes(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())


def _append_whole(file: io.FileIO, record: bytes) -> None:
    """Write all or nothing: half a record would hide every later one from readers."""
    written = 0
    try:
        while written < len(record):
            written += file.write(memoryview(record)[written:])
    except OSError:
        if written:
            file.truncate(file.tell() - written)
        raise


def _close(file: io.FileIO) -> None:
    """The object does not own its descriptor, or it would warn at exit of every writer that was left open."""
    descriptor = file.fileno()
    file.close()
    os.close(descriptor)


def _create(folder: str, stem: str, suffix: str) -> tuple[str, io.FileIO]:
    """A file named after this second, or the next that is free. TensorBoard reads files in the order of their names."""
    second = int(time.time())
    while True:
        path = os.path.join(folder, f"{stem}.out.tfevents.{second}.{socket.gethostname()}{suffix}")
        with suppress(FileExistsError):
            return path, io.FileIO(os.open(path, _NEW_FILE, 0o666), "a", closefd=False)
        second += 1


def read_events(path: str) -> Iterator[Any]:
    with op_errors(f"read the events in '{path}'"), open(path, "rb") as file:
        for number, record in enumerate(read_records(file, path)):
            try:
                event = Event.FromString(record)
            except DecodeError:
                raise DataLossError(None, None, f"Record {number} in '{path}' is not an Event.") from None
            yield event
