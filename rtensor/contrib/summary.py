"""`tf.contrib.summary`: summaries that write themselves, in a graph or eagerly, once recording is turned on."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from rtensor import summary
from rtensor._engine.core import dtypes
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.defaults import get_default_session
from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.graph import Graph
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.constants import placeholder
from rtensor._engine.ops.dependencies import no_op
from rtensor._engine.ops.logic import equal
from rtensor._formats.protos.messages import SummaryMetadata
from rtensor._formats.protos.schema import is_message
from rtensor.summary import recording
from rtensor.summary.recording import SummaryWriter, flush, record_if, summary_writer_initializer_op
from rtensor.summary.recording import all_v2_summary_ops as all_summary_ops
from rtensor.train.steps import get_or_create_global_step

__all__ = [
    "SummaryWriter",
    "all_summary_ops",
    "always_record_summaries",
    "audio",
    "create_file_writer",
    "eval_dir",
    "flush",
    "generic",
    "graph",
    "histogram",
    "image",
    "initialize",
    "never_record_summaries",
    "record_summaries_every_n_global_steps",
    "scalar",
    "should_record_summaries",
    "summary_writer_initializer_op",
]


def create_file_writer(
    logdir: Any, max_queue: Any = None, flush_millis: Any = None, filename_suffix: Any = None, name: str | None = None
) -> SummaryWriter:
    """A writer for a folder; or for `None`, one that drops everything."""
    if logdir is None:
        return SummaryWriter()
    return recording.LogWriter(str(logdir), filename_suffix, name or f"logdir:{logdir}")


def initialize(graph: Any = None, session: Any = None) -> None:
    """Open the graph's writers in a session, and write `graph` with the default one. Eager mode needs neither."""
    if executing_eagerly():
        return
    if recording.defaults.writer is None:
        raise RuntimeError("There is no default summary writer. Call this in `with writer.as_default()`.")
    if (session := session or get_default_session()) is None:
        raise ValueError("There is no default session, so pass one.")
    session.run(summary_writer_initializer_op())
    if graph is not None:
        fed = placeholder(dtypes.string)
        session.run(recording.write_graph(fed, 0), {fed: _serialized(graph)})


def eval_dir(model_dir: str, name: str | None = None) -> str:
    """Where an estimator writes the summaries of an evaluation."""
    return os.path.join(model_dir, f"eval_{name}" if name else "eval")


def always_record_summaries() -> AbstractContextManager[Any]:
    """A block whose summaries are written."""
    return record_if(True)


def never_record_summaries() -> AbstractContextManager[Any]:
    """A block whose summaries are not written."""
    return record_if(False)


def record_summaries_every_n_global_steps(n: Any, global_step: Any = None) -> AbstractContextManager[Any]:
    """A block whose summaries are written when the step is a multiple of `n`."""
    step = _step(global_step)
    return record_if((lambda: equal(step % n, 0)) if executing_eagerly() else equal(step % n, 0))


def should_record_summaries() -> Any:
    """Whether a summary that is made here is written, as a tensor."""
    return convert(recording.condition_or(False), dtypes.bool)


def _step(step: Any) -> Any:
    return get_or_create_global_step() if step is None else step


def _serialized(graph: Any) -> Any:
    graph = graph.as_graph_def(add_shapes=True) if isinstance(graph, Graph) else graph
    return graph.SerializeToString() if is_message(graph, "GraphDef") else graph


def _write(make: Callable[..., Any], step: Any, *args: Any, **options: Any) -> Any:
    if not recording.has_writer():
        return no_op()
    return recording.write(functools.partial(make, *args, collections=(), **options), _step(step), by_default=False)


def scalar(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Write one number. The step is the global one unless it is given."""
    return _write(summary.scalar, step, name, tensor, family=family)


def histogram(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    """Write how the elements of a tensor are distributed."""
    return _write(summary.histogram, step, name, tensor, family=family)


def image(
    name: str, tensor: Any, bad_color: Any = None, max_images: int = 3, family: str | None = None, step: Any = None
) -> Any:
    """Write the first images of a batch."""
    reject_unsupported("tf.contrib.summary.image", bad_color=bad_color)
    return _write(summary.image, step, name, tensor, max_images, family=family)


def audio(
    name: str, tensor: Any, sample_rate: Any, max_outputs: int, family: str | None = None, step: Any = None
) -> Any:
    """Write the first clips of a batch."""
    return _write(summary.audio, step, name, tensor, sample_rate, max_outputs, family=family)


def generic(name: str, tensor: Any, metadata: Any = None, family: str | None = None, step: Any = None) -> Any:
    """Write a whole tensor, with a `SummaryMetadata` or its bytes."""
    metadata = SummaryMetadata.FromString(metadata) if isinstance(metadata, bytes) else metadata
    return _write(summary.tensor_summary, step, name, tensor, summary_metadata=metadata, family=family)


def graph(param: Any, step: Any = None, name: str | None = None) -> Any:
    """Write a `Graph`, a `GraphDef`, or a tensor of the bytes of one."""
    return recording.write_graph(_serialized(param), _step(step), name) if recording.has_writer() else no_op()


declare_names(__name__)
