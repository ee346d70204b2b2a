"""What `contrib.summary` and `compat.v2.summary` share: a default writer, and a condition for writing to it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.modes import init_scope
from rtensor._engine.core.scopes import add_to_collection, control_dependencies, current_graph, get_collection
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, convert, create
from rtensor._engine.ops.constants import constant
from rtensor._engine.ops.dependencies import no_op
from rtensor.layers.flags import choose
from rtensor.summary import _writer_ops  # noqa: F401 - it registers the ops

_WRITES, _OPENINGS = "_SUMMARY_V2", "_SUMMARY_WRITER_V2"


class _Defaults(threading.local):
    writer: SummaryWriter | None = None
    condition: Any = None
    step: Any = None

    @contextmanager
    def changed(self, name: str, value: Any) -> Iterator[Any]:
        before = getattr(self, name)
        setattr(self, name, value)
        try:
            yield value
        finally:
            setattr(self, name, before)


defaults = _Defaults()


def _run(op_type: str, *inputs: Any, name: str | None = None) -> Any:
    op = create(op_type, *inputs, name=name)
    return None if executing_eagerly() else op


class SummaryWriter:
    """Where summary ops write while it is the default. This one drops everything."""

    _resource: Tensor | None = None

    def set_as_default(self) -> None:
        defaults.writer = self

    def as_default(self) -> AbstractContextManager[SummaryWriter]:
        return defaults.changed("writer", self)

    def init(self) -> Any:
        """In a graph, the op that opens the file."""

    def flush(self) -> Any:
        """Every event is written at once, so this only checks that the file is open."""

    def close(self) -> Any:
        """In a graph, the op that closes the file."""


class LogWriter(SummaryWriter):
    """Writes to a new event file in a folder. In a graph, writers with one `shared_name` share the file."""

    def __init__(self, logdir: Any, suffix: Any, shared_name: str) -> None:
        logdir = os.fspath(logdir) if isinstance(logdir, os.PathLike) else logdir
        with init_scope():
            self._resource = apply("SummaryWriter", shared_name=shared_name)
            suffix = ".v2" if suffix is None else suffix
            self._opening = _run("CreateSummaryFileWriter", self._resource, logdir, 10, 120_000, suffix)
            add_to_collection(_OPENINGS, self._opening)
        self._is_closed = False

    def init(self) -> Any:
        return self._opening

    def flush(self) -> Any:
        return None if self._is_closed else _run("FlushSummaryWriter", self._resource)

    def close(self) -> Any:
        closing = None if self._is_closed else _run("CloseSummaryWriter", self._resource)
        self._is_closed = executing_eagerly()
        return closing


def record_if(condition: Any) -> AbstractContextManager[Any]:
    """A block whose summaries are written only if a boolean holds: a tensor, a value, or a function that gives one."""
    return defaults.changed("condition", condition)


def condition_or(default: bool) -> Any:
    found = defaults.condition() if callable(defaults.condition) else defaults.condition
    return default if found is None else found


def _default_resource() -> Tensor | None:
    return None if defaults.writer is None else defaults.writer._resource


def has_writer() -> bool:
    return _default_resource() is not None


def write(make_summary: Callable[[], Any], step: Any, by_default: bool) -> Any:
    """Write a serialized `Summary` if the condition holds, and give whether it did. It is computed only then."""
    resource, scope = _default_resource(), current_graph().get_name_scope()
    if resource is None:
        return constant(False)

    def record() -> Any:
        with current_graph().name_scope(scope and f"{scope}/"):  # or tags would mention the cond
            op = _run("WriteRawProtoSummary", resource, convert(step, dtypes.int64), make_summary())
        with control_dependencies([op]):
            return constant(True)

    written = choose(condition_or(by_default), record, lambda: constant(False), "summary_cond")
    add_to_collection(_WRITES, written)
    return written


def write_graph(serialized: Any, step: Any, name: str | None = None) -> Any:
    resource = _default_resource()
    return no_op() if resource is None else _run("WriteGraphSummary", resource, step, serialized, name=name)


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> Any:
    """`writer.flush()`, or that of the default writer."""
    writer = writer or defaults.writer
    return no_op(name) if writer is None else writer.flush()


def all_v2_summary_ops() -> list[Any] | None:
    """The default graph's tensors that write a summary when they are run."""
    return None if executing_eagerly() else get_collection(_WRITES)


def summary_writer_initializer_op() -> list[Any]:
    """The ops that open the default graph's writers."""
    if executing_eagerly():
        raise RuntimeError("summary_writer_initializer_op needs a graph. An eager writer is open from the start.")
    return get_collection(_OPENINGS)
