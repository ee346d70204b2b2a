"""The ops through which a run writes to an event file itself."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.errors import NotFoundError, Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_rules import no_outputs, scalar_shape
from rtensor._engine.runtime.resources import HANDLE, Resource, boxed
from rtensor._formats.paths import local_path
from rtensor._formats.protos.messages import Event, Summary
from rtensor._formats.records.events import EventFile


class _Log(Resource):
    """An event file, once it is opened. It has no buffer, so the settings for one have no effect."""

    _file: EventFile | None = None

    def open(self, logdir: Array, max_queue: Array, flush_millis: Array, suffix: Array) -> None:
        self._file = self._file or EventFile(local_path(os.fsdecode(logdir.item())), os.fsdecode(suffix.item()))

    def opened(self) -> EventFile:
        if self._file is None:
            raise Refusal("needs a writer that is open", "Run the writer's init() first.", NotFoundError)
        return self._file

    def close(self) -> None:
        self.opened().close()
        self._file = None

    def add_summaries(self, step: Array, serialized: Array) -> None:
        try:
            self._add(step, summary=Summary.FromString(b"".join(serialized.flat)))
        except DecodeError:
            raise Refusal("got a string that is not a serialized Summary") from None

    def add_graph(self, step: Array, serialized: Array) -> None:
        self._add(step, graph_def=b"".join(serialized.flat))

    def _add(self, step: Array, **content: Any) -> None:
        if step.ndim:
            raise Refusal(f"needs one step, but got shape {list(step.shape)}")
        self.opened().append(Event(wall_time=time.time(), step=step.item(), **content).SerializeToString())


def _register(op_type: str, method: Callable[..., Any], *inputs: Input) -> None:
    def kernel(xp: Any, writer: Array, *arrays: Array) -> list[Array]:
        log = writer.item()
        with log.home.changed:
            method(log, *arrays)
        return []

    register(OpDef(
        op_type, (Input("writer", HANDLE), *inputs), no_outputs, kernel, (), output_names=(), has_effects=True,
    ))  # fmt: skip


register(OpDef(
    "SummaryWriter", (), scalar_shape, lambda xp: boxed(_Log()), (HANDLE,), output_names=("writer",), has_effects=True,
    attrs={"shared_name": attr.string("").node_only, "container": attr.string("").node_only},
))  # fmt: skip
_register(
    "CreateSummaryFileWriter", _Log.open, Input("logdir", dtypes.string), Input("max_queue", dtypes.int32),
    Input("flush_millis", dtypes.int32), Input("filename_suffix", dtypes.string),
)  # fmt: skip
_register("WriteRawProtoSummary", _Log.add_summaries, Input("step", dtypes.int64), Input("tensor", dtypes.string))
_register("WriteGraphSummary", _Log.add_graph, Input("step", dtypes.int64), Input("tensor", dtypes.string))
_register("FlushSummaryWriter", _Log.opened)
_register("CloseSummaryWriter", _Log.close)
