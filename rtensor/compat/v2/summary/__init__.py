"""`tf.compat.v2.summary`: summaries that write themselves to the default writer."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.compat.v2.summary import experimental as experimental
    from rtensor.compat.v2.summary._tensors import (
        create_file_writer as create_file_writer, create_noop_writer as create_noop_writer, histogram as histogram,
        scalar as scalar, text as text, write as write,
    )
    from rtensor.summary.recording import SummaryWriter as SummaryWriter, flush as flush, record_if as record_if

declare_names(__name__)
