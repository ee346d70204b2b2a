"""`tf.summary`: ops that describe tensors for TensorBoard, and the writer that takes their results to disk."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._formats.protos.messages import (
        Event as Event, SessionLog as SessionLog, Summary as Summary, TaggedRunMetadata as TaggedRunMetadata,
    )
    from rtensor.summary._media import audio as audio, image as image
    from rtensor.summary._merging import merge as merge, merge_all as merge_all
    from rtensor.summary._values import (
        histogram as histogram, scalar as scalar, tensor_summary as tensor_summary, text as text,
    )
    from rtensor.summary._writer import FileWriter as FileWriter, FileWriterCache as FileWriterCache
    from rtensor.summary.recording import all_v2_summary_ops as all_v2_summary_ops

declare_names(__name__)
