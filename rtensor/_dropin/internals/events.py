"""The writer of event files that loggers take from `pywrap_tensorflow`."""

import os
from typing import Any

from rtensor._formats.records.events import EventFile


class EventsWriter:
    """Writes each event at once to a new file, whose path starts with `file_prefix`."""

    def __init__(self, file_prefix: str | bytes) -> None:
        folder, stem = os.path.split(os.fsdecode(file_prefix))
        self._file = EventFile(folder, "", stem)

    def FileName(self) -> bytes:
        return os.fsencode(self._file._path)

    def WriteEvent(self, event: Any) -> None:
        self._file.append(event.SerializeToString())

    def Flush(self) -> None:
        """There is no buffer."""

    def Close(self) -> None:
        self._file.close()
