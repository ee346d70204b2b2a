"""TensorFlow's messages for tensors, graphs, summaries and events.

Fields that are not declared here survive parsing and serializing, as unknown fields.
"""

from rtensor._formats.protos.schema import declare, enum, message, oneof

#: The names in the enum DataType, in the order of their numbers from 1.
_DATA_TYPES = (
    *("FLOAT", "DOUBLE", "INT32", "UINT8", "INT16", "INT8", "STRING", "COMPLEX64", "INT64", "BOOL", "QINT8", "QUINT8"),
    *("QINT32", "BFLOAT16", "QINT16", "QUINT16", "UINT16", "COMPLEX128", "HALF", "RESOURCE", "VARIANT", "UINT32"),
    "UINT64",
)

_tensors = declare(
    enum(
        "DataType",
        DT_INVALID=0,
        **{f"DT_{name}": number for number, name in enumerate(_DATA_TYPES, 1)},
        **{f"DT_{name}_REF": number for number, name in enumerate(_DATA_TYPES, 101)},
    ),
    message(
        "TensorShapeProto",
        message("Dim", "int64 size = 1", "string name = 2"),
        "repeated Dim dim = 2",
        "bool unknown_rank = 3",
    ),
    message(
        "TensorProto",
        "DataType dtype = 1",
        "TensorShapeProto tensor_shape = 2",
        "int32 version_number = 3",
        "bytes tensor_content = 4",
        "repeated float float_val = 5",
        "repeated double double_val = 6",
        "repeated int32 int_val = 7",
        "repeated bytes string_val = 8",
        "repeated float scomplex_val = 9",
        "repeated int64 int64_val = 10",
        "repeated bool bool_val = 11",
        "repeated double dcomplex_val = 12",
        "repeated int32 half_val = 13",
        "repeated uint32 uint32_val = 16",
        "repeated uint64 uint64_val = 17",
    ),
)
DataType = _tensors.DataType
TensorShapeProto = _tensors.TensorShapeProto
TensorProto = _tensors.TensorProto

_graphs = declare(
    message("VersionDef", "int32 producer = 1", "int32 min_consumer = 2", "repeated int32 bad_consumers = 3"),
    message(
        "AttrValue",
        message(
            "ListValue",
            "repeated bytes s = 2",
            "repeated int64 i = 3",
            "repeated float f = 4",
            "repeated bool b = 5",
            "repeated DataType type = 6",
            "repeated TensorShapeProto shape = 7",
            "repeated TensorProto tensor = 8",
            "repeated NameAttrList func = 9",
        ),
        oneof(
            "value",
            "ListValue list = 1",
            "bytes s = 2",
            "int64 i = 3",
            "float f = 4",
            "bool b = 5",
            "DataType type = 6",
            "TensorShapeProto shape = 7",
            "TensorProto tensor = 8",
            "string placeholder = 9",
            "NameAttrList func = 10",
        ),
    ),
    message("NameAttrList", "string name = 1", "map<string, AttrValue> attr = 2"),
    message(
        "NodeDef",
        message(
            "ExperimentalDebugInfo",
            "repeated string original_node_names = 1",
            "repeated string original_func_names = 2",
        ),
        "string name = 1",
        "string op = 2",
        "repeated string input = 3",
        "string device = 4",
        "map<string, AttrValue> attr = 5",
        "ExperimentalDebugInfo experimental_debug_info = 6",
    ),
    message(
        "OpDef",
        message(
            "ArgDef",
            "string name = 1",
            "string description = 2",
            "DataType type = 3",
            "string type_attr = 4",
            "string number_attr = 5",
            "string type_list_attr = 6",
            "bool is_ref = 16",
        ),
        message(
            "AttrDef",
            "string name = 1",
            "string type = 2",
            "AttrValue default_value = 3",
            "string description = 4",
            "bool has_minimum = 5",
            "int64 minimum = 6",
            "AttrValue allowed_values = 7",
        ),
        "string name = 1",
        "repeated ArgDef input_arg = 2",
        "repeated ArgDef output_arg = 3",
        "repeated AttrDef attr = 4",
        "string summary = 5",
        "string description = 6",
        "OpDeprecation deprecation = 8",
        "bool is_aggregate = 16",
        "bool is_stateful = 17",
        "bool is_commutative = 18",
        "bool allows_uninitialized_input = 19",
        "repeated string control_output = 20",
    ),
    message("OpDeprecation", "int32 version = 1", "string explanation = 2"),
    message(
        "FunctionDef",
        message("ArgAttrs", "map<string, AttrValue> attr = 1"),
        "OpDef signature = 1",
        "repeated NodeDef node_def = 3",
        "map<string, string> ret = 4",
        "map<string, AttrValue> attr = 5",
        "map<string, string> control_ret = 6",
        "map<uint32, ArgAttrs> arg_attr = 7",
    ),
    message("GradientDef", "string function_name = 1", "string gradient_func = 2"),
    message("FunctionDefLibrary", "repeated FunctionDef function = 1", "repeated GradientDef gradient = 2"),
    message(
        "GraphDef",
        "repeated NodeDef node = 1",
        "FunctionDefLibrary library = 2",
        "int32 version = 3",
        "VersionDef versions = 4",
    ),
)
#: The version of the format that TensorFlow 1.15 reads and writes.
GRAPH_DEF_VERSION = 134
VersionDef = _graphs.VersionDef
AttrValue = _graphs.AttrValue
NameAttrList = _graphs.NameAttrList
NodeDef = _graphs.NodeDef
FunctionDef = _graphs.FunctionDef
FunctionDefLibrary = _graphs.FunctionDefLibrary
GradientDef = _graphs.GradientDef
GraphDef = _graphs.GraphDef
OpDef = _graphs.OpDef

_events = declare(
    message(
        "HistogramProto",
        "double min = 1",
        "double max = 2",
        "double num = 3",
        "double sum = 4",
        "double sum_squares = 5",
        "repeated double bucket_limit = 6",
        "repeated double bucket = 7",
    ),
    message(
        "SummaryMetadata",
        message("PluginData", "string plugin_name = 1", "bytes content = 2"),
        "PluginData plugin_data = 1",
        "string display_name = 2",
        "string summary_description = 3",
    ),
    message(
        "Summary",
        message(
            "Image", "int32 height = 1", "int32 width = 2", "int32 colorspace = 3", "bytes encoded_image_string = 4"
        ),
        message(
            "Audio",
            "float sample_rate = 1",
            "int64 num_channels = 2",
            "int64 length_frames = 3",
            "bytes encoded_audio_string = 4",
            "string content_type = 5",
        ),
        message(
            "Value",
            "string tag = 1",
            oneof(
                "value",
                "float simple_value = 2",
                "bytes obsolete_old_style_histogram = 3",
                "Image image = 4",
                "HistogramProto histo = 5",
                "Audio audio = 6",
                "TensorProto tensor = 8",
            ),
            "string node_name = 7",
            "SummaryMetadata metadata = 9",
        ),
        "repeated Value value = 1",
    ),
    message(
        "LogMessage",
        enum("Level", UNKNOWN=0, DEBUGGING=10, INFO=20, WARN=30, ERROR=40, FATAL=50),
        "Level level = 1",
        "string message = 2",
    ),
    message(
        "SessionLog",
        enum("SessionStatus", STATUS_UNSPECIFIED=0, START=1, STOP=2, CHECKPOINT=3),
        "SessionStatus status = 1",
        "string checkpoint_path = 2",
        "string msg = 3",
    ),
    message("TaggedRunMetadata", "string tag = 1", "bytes run_metadata = 2"),
    message(
        "Event",
        "double wall_time = 1",
        "int64 step = 2",
        oneof(
            "what",
            "string file_version = 3",
            "bytes graph_def = 4",
            "Summary summary = 5",
            "LogMessage log_message = 6",
            "SessionLog session_log = 7",
            "TaggedRunMetadata tagged_run_metadata = 8",
            "bytes meta_graph_def = 9",
        ),
    ),
)
HistogramProto = _events.HistogramProto
SummaryMetadata = _events.SummaryMetadata
Summary = _events.Summary
LogMessage = _events.LogMessage
SessionLog = _events.SessionLog
TaggedRunMetadata = _events.TaggedRunMetadata
Event = _events.Event
