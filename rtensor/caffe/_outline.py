"""As much of a net as all forks of Caffe agree on: the names of its layers, and their parameters."""

from rtensor._formats.protos.schema import declare, message

OUTLINE = declare(
    message("Shape", "repeated int64 dim = 1 [packed = true]"),
    message(
        "Blob", "int32 num = 1", "int32 channels = 2", "int32 height = 3", "int32 width = 4",
        "repeated float data = 5 [packed = true]", "Shape shape = 7", "repeated double double_data = 8 [packed = true]",
        "int32 raw_data_type = 10", "bytes raw_data = 12",
    ),
    message("Layer", "string name = 1", "repeated Blob blobs = 7"),
    message("OldestLayer"),
    message("OlderLayer", "OldestLayer layer = 1", "string name = 4", "repeated Blob blobs = 6"),
    message("NetParameter", "repeated OlderLayer layers = 2", "repeated Layer layer = 100"),
    package="caffe_outline", syntax="proto2",
)  # fmt: skip
