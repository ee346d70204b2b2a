"""Event files, which TensorBoard reads: a record for each `Event`."""

import os
import socket
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError

from rtensor.core.errors import DataLossError
from rtensor.formats.durable import op_errors
from rtensor.formats.messages import Event
from rtensor.formats.records import frame, read_records

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND | getattr(os, "O_BINARY", 0)


class EventFile:
    """A new event file. It has no buffer, so an event outlives the process as soon as it is appended."""

    def __init__(self, folder: str, suffix: str) -> None:
        with op_errors(f"start an event file in '{folder}'"):
            os.makedirs(folder or os.curdir, exist_ok=True)
            self._path, self._descriptor = _create(folder, suffix)
        self.close = weakref.finalize(self, os.close, self._descriptor)
        self.close.atexit = False  # a script's own exit handler may still write
        self.append(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())

    def append(self, event: bytes) -> None:
        """Write all of a serialized event or none of it: half a record would hide every later one from readers."""
        rest = memoryview(frame(event))
        with op_errors(f"write to '{self._path}'"):
            end = os.lseek(self._descriptor, 0, os.SEEK_END)
            try:
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
            except BaseException:
                os.ftruncate(self._descriptor, end)
                raise


def _create(folder: str, suffix: str) -> tuple[str, int]:
    """A file named after this second, or the next that is free. TensorBoard reads files in the order of their names."""
    second = int(time.time())
    while True:
        path = os.path.join(folder, f"events.out.tfevents.{second}.{socket.gethostname()}{suffix}")
        with suppress(FileExistsError):
            return path, os.open(path, _NEW_FILE, 0o666)
        second += 1


def read_events(path: str) -> Iterator[Any]:
    with op_errors(f"read the events in '{path}'"), open(path, "rb") as file:
        for number, record in enumerate(read_records(file, path)):
            try:
                event = Event.FromString(record)
            except DecodeError:
                raise DataLossError(None, None, f"Record {number} in '{path}' is not an Event.") from None
            yield event
