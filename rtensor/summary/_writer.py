"""`FileWriter`: from summaries and graphs to an event file."""

from __future__ import annotations

import os
import reprlib
import threading
import time
from typing import Any, ClassVar, Self

import numpy as np
from google.protobuf.message import DecodeError

from rtensor._engine.core.conversion import is_tensor_like
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.locks import released_at_fork
from rtensor._engine.core.scopes import get_default_graph
from rtensor._formats.paths import local_path
from rtensor._formats.protos.messages import Event, SessionLog, Summary
from rtensor._formats.protos.schema import is_message
from rtensor._formats.records.events import EventFile
from rtensor.summary._common import require_graph_mode

_FETCH_FIRST = "Pass the value that session.run gives for it."


class FileWriter:
    """Writes events to a new file in `logdir`, for TensorBoard. Threads may share one.

    Each event is written at once, so nothing depends on `flush`, `close`, `max_queue` or `flush_secs`.
    """

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        graph: Any = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        require_graph_mode("tf.summary.FileWriter")
        reject_unsupported("tf.summary.FileWriter", session=session)
        first_event = None if graph is None and graph_def is None else _graph_event(graph, graph_def)
        self._logdir = local_path(logdir)
        self._suffix = filename_suffix or ""
        self._lock = released_at_fork(threading.RLock())
        self._described: set[str] = set()
        self._tagged_runs: set[str] = set()
        self._file = EventFile(self._logdir, self._suffix)
        if first_event is not None:
            self._add(first_event, None)

    def get_logdir(self) -> str:
        return self._logdir

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write a `tf.Summary`, or what a run gave for a summary op. A tag's metadata is stored only once."""
        try:
            event = Event(summary=Summary.FromString(_serialized_summary(summary)))
        except DecodeError:
            raise DecodeError(f"add_summary needs a serialized Summary, not {reprlib.repr(summary)}.") from None
        with self._lock:
            described = [value for value in event.summary.value if value.HasField("metadata")]
            for value in described:
                if value.tag in self._described:
                    value.ClearField("metadata")
            self._add(event, global_step)
            self._described.update(value.tag for value in described)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Write a `Graph`, with the shapes of its tensors, or a `GraphDef`."""
        self._add(_graph_event(graph, graph_def), global_step)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        self._add(Event(meta_graph_def=_serialized(meta_graph_def, "MetaGraphDef")), global_step)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Write the `RunMetadata` of one run, under a tag of its own."""
        if tag in self._tagged_runs:
            raise ValueError(f"The tag '{tag}' was already used for run metadata.")
        tagged = {"tag": tag, "run_metadata": _serialized(run_metadata, "RunMetadata")}
        self._add(Event(tagged_run_metadata=tagged), global_step)
        self._tagged_runs.add(tag)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        """Write a `tf.SessionLog`. A START makes TensorBoard drop what earlier runs wrote from that step on."""
        self._add(Event(session_log=SessionLog.FromString(_serialized(session_log, "SessionLog"))), global_step)

    def add_event(self, event: Any) -> None:
        """Write a `tf.Event` as it is."""
        record = _serialized(event, "Event")
        with self._lock:
            self._file.append(record)

    def _add(self, event: Any, step: Any) -> None:
        event.wall_time, event.step = time.time(), _step_number(step)
        self.add_event(event)

    def flush(self) -> None:
        """Wait for an event that another thread is writing. All earlier ones are in the file already."""
        with self._lock:
            pass

    def close(self) -> None:
        """Let go of the file. An event that still comes is added to it all the same."""
        with self._lock:
            self._file.close()

    def reopen(self) -> None:
        """Continue in a new file, if the writer is closed."""
        with self._lock:
            if self._file.is_closed:
                self._file = EventFile(self._logdir, self._suffix)
                self._described.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileWriterCache:
    """One `FileWriter` for each folder.

    Nobody closes these, so they do not keep their files open: Windows could not delete or rename the folder.
    """

    _writers: ClassVar[dict[str, FileWriter]] = {}
    _lock = released_at_fork(threading.RLock())  # a signal handler may enter again

    @classmethod
    def get(cls, logdir: str | os.PathLike[str]) -> FileWriter:
        """The folder's writer. A new one, as after the folder was deleted, starts with the default graph."""
        folder = local_path(logdir)
        with cls._lock:
            if folder in cls._writers and not cls._writers[folder]._file.exists():
                cls._writers.pop(folder).close()
            if folder not in cls._writers:
                writer = FileWriter(folder, get_default_graph())
                writer._file.release()
                return cls._writers.setdefault(folder, writer)
            return cls._writers[folder]

    @classmethod
    def clear(cls) -> None:
        """Close and forget every writer."""
        with cls._lock:
            while cls._writers:
                cls._writers.popitem()[1].close()


def _serialized(message: Any, kind: str) -> bytes:
    if not is_message(message, kind):
        hint = f" {_FETCH_FIRST}" if is_tensor_like(message) else ""
        raise TypeError(f"Expected a {kind}, but got {reprlib.repr(message)} of type {type(message).__name__}.{hint}")
    return bytes(message.SerializeToString())


def _serialized_summary(summary: Any) -> bytes:
    """R holds a fetched string as text where it can, and otherwise as a raw vector."""
    if isinstance(summary, np.ndarray) and summary.dtype == np.uint8:
        return summary.tobytes()
    if isinstance(summary, np.ndarray) and summary.size == 1:
        summary = summary.item()
    if isinstance(summary, str):
        return summary.encode(errors="surrogateescape")
    return bytes(summary) if isinstance(summary, bytes | bytearray) else _serialized(summary, "Summary")


def _graph_event(graph: Any, graph_def: Any) -> Any:
    if graph is not None and graph_def is not None:
        raise ValueError("Pass either graph or graph_def, but not both.")
    given = graph_def if graph is None else graph
    if isinstance(given, Graph):
        given = given.as_graph_def(add_shapes=True)
    if not is_message(given, "GraphDef"):
        raise TypeError(f"Expected a Graph, such as session.graph, or a GraphDef, but got a {type(given).__name__}.")
    return Event(graph_def=given.SerializeToString())


def _step_number(step: Any) -> int:
    """A fraction is dropped, as in TensorFlow: scripts pass steps such as `i / 100`."""
    if is_tensor_like(step):
        raise TypeError(f"global_step must be a number, not {step!r}. {_FETCH_FIRST}")
    try:
        return 0 if step is None else int(np.asarray(step).item())
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"global_step must be one finite number, not {reprlib.repr(step)}.") from None
