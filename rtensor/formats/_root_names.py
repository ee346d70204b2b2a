"""What the `tf` namespace itself shows of messages and files."""

from rtensor.formats.messages import (
    AttrValue,
    Event,
    GraphDef,
    HistogramProto,
    NodeDef,
    SessionLog,
    Summary,
    SummaryMetadata,
)
from rtensor.formats.traces import RunMetadata, RunOptions

__all__ = [
    "AttrValue",
    "Event",
    "GraphDef",
    "HistogramProto",
    "NodeDef",
    "RunMetadata",
    "RunOptions",
    "SessionLog",
    "Summary",
    "SummaryMetadata",
]
