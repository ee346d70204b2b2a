"""What the `tf` namespace itself shows of messages and files."""

from rtensor._formats.graphs.importer import import_graph_def
from rtensor._formats.protos.messages import (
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
from rtensor._formats.protos.model_messages import MetaGraphDef, TensorInfo
from rtensor._formats.protos.tensors import make_ndarray, make_tensor_proto
from rtensor._formats.protos.traces import RunMetadata, RunOptions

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
