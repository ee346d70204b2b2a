"""Keeping a dataset's elements from one epoch to the next."""

from __future__ import annotations

import itertools
import os
import pickle
import tempfile
import weakref
from typing import Any

from rtensor.core.dtypes import string
from rtensor.core.errors import OpError
from rtensor.core.opdef import Input
from rtensor.data._streams import DATASET, Items, Source, Visit, register_dataset, shared
from rtensor.formats.durable import op_errors


class _Spool:
    """A list of elements in a file without a name, which only this process can read, and which goes with the list."""

    def __init__(self, folder: str) -> None:
        self._action = f"keep a dataset's cache in '{folder}'"
        with op_errors(self._action):
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it is closed with the list)
        weakref.finalize(self, self._file.close)
        self._bounds = [0]

    def append(self, element: Any) -> None:
        with op_errors(self._action):
            self._bounds.append(self._bounds[-1] + self._file.write(pickle.dumps(element)))

    def __iter__(self) -> Items:
        for start, stop in itertools.pairwise(self._bounds):
            with op_errors(self._action):
                self._file.seek(start)
                data = self._file.read(stop - start)
            yield pickle.loads(data)


def _cache(source: Source, filename: bytes) -> Source:
    def open(visit: Visit) -> Items:
        complete = visit.recall(open, list)
        if complete:
            yield from complete[0]
            return
        seen: Any = _Spool(os.path.dirname(os.fsdecode(filename)) or os.curdir) if filename else []
        for item in source.elements(visit):
            if not isinstance(item, OpError):
                seen.append(item := shared(item))
            yield item
        complete[:] = [seen]

    return source if source.is_whole_table else Source(open)


register_dataset("CacheDataset", [DATASET, Input("filename", string)], _cache)
