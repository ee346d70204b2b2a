"""Keeping a dataset's elements from one epoch to the next."""

from __future__ import annotations

import itertools
import os
import pickle
import sys
import tempfile
import weakref
from typing import Any

from rtensor._engine.core.dtypes import string
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.opdef import Input
from rtensor._formats.durable import op_errors
from rtensor._formats.paths import local_path
from rtensor.data.streams import DATASET, Items, Source, Visit, register_dataset, shared

#: The system reads less than 2 GiB in one call.
_PIECE = 2**30


class _Spool:
    """A list of elements in files without a name, which no other program can read, and which go with the list."""

    def __init__(self, folder: str) -> None:
        self._folder, self._action = folder, f"keep a dataset's cache in '{folder}'"
        #: Each file, and where its elements start and end. A forked child leaves its parent's as they are.
        self._parts: list[tuple[Any, list[int]]] = []
        self._start_part()

    def _start_part(self) -> None:
        with op_errors(self._action):
            file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 (it is closed with the list)
        weakref.finalize(self, file.close)
        self._parts.append((file, [0]))
        self._process = os.getpid()

    def append(self, element: Any) -> None:
        if self._process != os.getpid():
            self._start_part()
        file, bounds = self._parts[-1]
        with op_errors(self._action):
            bounds.append(bounds[-1] + file.write(pickle.dumps(element)))
            file.flush()  # or a child would write the buffer too

    def __iter__(self) -> Items:
        for file, bounds in self._parts:
            for start, stop in itertools.pairwise(bounds):
                with op_errors(self._action):
                    data = _read_at(file, start, stop - start)
                yield pickle.loads(data)


def _read_at(file: Any, start: int, size: int) -> bytes:
    """Forked processes share a file's position, so it is left alone where there can be any."""
    if sys.platform == "win32":
        file.seek(start)
        return bytes(file.read(size))
    pieces = range(start, start + size, _PIECE)
    return b"".join(os.pread(file.fileno(), min(_PIECE, start + size - at), at) for at in pieces)


def _cache(source: Source, filename: bytes) -> Source:
    def open(visit: Visit) -> Items:
        complete = visit.recall(open, list)
        if complete:
            yield from complete[0]
            return
        seen: Any = _Spool(os.path.dirname(local_path(filename)) or os.curdir) if filename else []
        for item in source.elements(visit):
            if not isinstance(item, OpError):
                seen.append(item := shared(item))
            yield item
        complete[:] = [seen]

    return source if source.is_whole_table else Source(open)


register_dataset("CacheDataset", [DATASET, Input("filename", string)], _cache)
