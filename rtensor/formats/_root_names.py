"""What the `tf` namespace itself shows of messages and files."""

from rtensor.formats.importer import import_graph_def
from rtensor.formats.messages import (
    AttrValue,
    Event,
    GraphDef,
    HistogramProto,
    NameAttrList,
    NodeDef,
    SessionLog,
    Summary,
    SummaryMetadata,
)
from rtensor.formats.model_messages import MetaGraphDef, TensorInfo
from rtensor.formats.tensors import make_ndarray, make_tensor_proto
from rtensor.formats.traces import RunMetadata, RunOptions

__all__ = [
    "AttrValue",
    "Event",
    "GraphDef",
    "HistogramProto",
    "MetaGraphDef",
    "NameAttrList",
    "NodeDef",
    "RunMetadata",
    "RunOptions",
    "SessionLog",
    "Summary",
    "SummaryMetadata",
    "TensorInfo",
    "import_graph_def",
    "make_ndarray",
    "make_tensor_proto",
]
