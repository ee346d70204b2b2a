"""TensorFlow 2's summaries. Each is a whole tensor, with the name of the TensorBoard plugin that shows it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rtensor._engine.control.branches import cond
from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import current_graph, name_scope
from rtensor._engine.ops.arithmetic import minimum
from rtensor._engine.ops.build import apply
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.constants import convert_to_tensor, linspace, ones_like
from rtensor._engine.ops.gathering import unsorted_segment_sum
from rtensor._engine.ops.joining import stack
from rtensor._engine.ops.reductions import reduce_max, reduce_min, reduce_sum
from rtensor._engine.ops.shape_queries import ensure_shape
from rtensor._engine.ops.shapes import reshape, size
from rtensor._formats.protos.messages import SummaryMetadata
from rtensor.summary import recording
from rtensor.summary.recording import SummaryWriter


def create_file_writer(
    logdir: Any, max_queue: Any = None, flush_millis: Any = None, filename_suffix: Any = None, name: str | None = None
) -> SummaryWriter:
    """A writer with a new file in this folder. In a graph, run its `init()` first."""
    if logdir is None:
        raise ValueError("create_file_writer needs a folder, not None. To write nothing, use create_noop_writer().")
    with name_scope(name, "create_file_writer") as scope:
        return recording.LogWriter(logdir, filename_suffix, scope.rstrip("/"))


def create_noop_writer() -> SummaryWriter:
    """A writer that drops everything."""
    return SummaryWriter()


def get_step() -> Any:
    """The step of summaries that state none, in this thread."""
    return recording.defaults.step


def set_step(step: Any) -> None:
    """Set what `get_step` gives. A variable is read at each summary."""
    recording.defaults.step = step


@contextmanager
def summary_scope(name: str | None, default_name: str = "summary", values: Any = None) -> Iterator[tuple[str, str]]:
    """A summary's tag, which gets no suffix however often it is used, and a scope for its ops."""
    name = name or default_name
    tag = "/".join(filter(None, [current_graph().get_name_scope(), name]))
    with name_scope(re.sub(r"[^\w./-]", "", name, flags=re.ASCII) or None, default_name, values) as scope:
        yield tag, scope


def _write(make_summary: Callable[[], Any], step: Any) -> Any:
    step = get_step() if step is None else step
    if step is None and recording.has_writer():
        raise ValueError("A summary needs a step. Pass one, or call tf.summary.experimental.set_step first.")
    return recording.write(make_summary, step, by_default=True)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Any:
    """Write serialized `Summary` messages, and give whether that happened."""
    with name_scope(name, "write_raw_pb"):
        return _write(lambda: tensor, step)


def write(tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None) -> Any:
    """Write a tensor under a tag, with a `SummaryMetadata` or its bytes, and give whether that happened."""
    if hasattr(metadata, "SerializeToString"):
        metadata = metadata.SerializeToString()
    with name_scope(name, "write_summary"):
        return _write(lambda: apply("TensorSummaryV2", tag, tensor, b"" if metadata is None else metadata), step)


def _for_plugin(plugin: str, name: str, tensor: Any, step: Any, description: str | None) -> Any:
    metadata = SummaryMetadata(summary_description=description, plugin_data={"plugin_name": plugin})
    with summary_scope(name, f"{plugin}_summary") as (tag, _):
        return write(tag, tensor, step, metadata)


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    """Write one number."""
    return _for_plugin("scalars", name, ensure_shape(cast(data, dtypes.float32), []), step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Any:
    """Write strings, which TensorBoard shows as Markdown."""
    return _for_plugin("text", name, convert_to_tensor(data, dtypes.string), step, description)


def histogram(name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None) -> Any:
    """Write the two edges and the count of each of 30 equal buckets, or of that many."""
    values = cast(reshape(data, [-1]), dtypes.float64)
    low, high, count = reduce_min(values), reduce_max(values), 30 if buckets is None else buckets

    def spread() -> Any:
        edges = linspace(low, high, count + 1)
        places = cast((values - low) / ((high - low) / cast(count, dtypes.float64)), dtypes.int32)
        counts = unsorted_segment_sum(ones_like(values), minimum(places, count - 1), count)
        return stack([edges[:-1], edges[1:], counts], 1)

    def alike() -> Any:
        """One bucket around the only value, or none."""
        return stack([[low - 0.5, high + 0.5, reduce_sum(ones_like(values))]])[: size(values)]

    return _for_plugin("histograms", name, cond(low < high, spread, alike), step, description)
