"""TensorFlow's messages for whole models: MetaGraph and SavedModel."""

from rtensor._formats.checkpoints import bundle  # noqa: F401 (it declares SaverDef)
from rtensor._formats.protos.schema import declare, enum, message, oneof

declare(message("Any", "string type_url = 1", "bytes value = 2"), package="google.protobuf")

_declared = declare(
    enum(
        "VariableSynchronization",
        **{f"VARIABLE_SYNCHRONIZATION_{x}": n for n, x in enumerate(("AUTO", "NONE", "ON_WRITE", "ON_READ"))},
    ),
    enum(
        "VariableAggregation",
        **{f"VARIABLE_AGGREGATION_{x}": n for n, x in enumerate(("NONE", "SUM", "MEAN", "ONLY_FIRST_REPLICA"))},
    ),
    message(
        "SaveSliceInfoDef",
        "string full_name = 1",
        "repeated int64 full_shape = 2",
        "repeated int64 var_offset = 3",
        "repeated int64 var_shape = 4",
    ),
    message(
        "VariableDef",
        "string variable_name = 1",
        "string initializer_name = 2",
        "string snapshot_name = 3",
        "SaveSliceInfoDef save_slice_info_def = 4",
        "bool is_resource = 5",
        "string initial_value_name = 6",
        "bool trainable = 7",
        "VariableSynchronization synchronization = 8",
        "VariableAggregation aggregation = 9",
    ),
    message(
        "QueueRunnerDef",
        "string queue_name = 1",
        "repeated string enqueue_op_name = 2",
        "string close_op_name = 3",
        "string cancel_op_name = 4",
    ),
    message("OpList", "repeated OpDef op = 1"),
    message(
        "CollectionDef",
        message("NodeList", "repeated string value = 1"),
        message("BytesList", "repeated bytes value = 1"),
        message("Int64List", "repeated int64 value = 1"),
        message("FloatList", "repeated float value = 1"),
        message("AnyList", "repeated google.protobuf.Any value = 1"),
        oneof(
            "kind",
            "NodeList node_list = 1",
            "BytesList bytes_list = 2",
            "Int64List int64_list = 3",
            "FloatList float_list = 4",
            "AnyList any_list = 5",
        ),
    ),
    message(
        "TensorInfo",
        message(
            "CooSparse",
            "string values_tensor_name = 1",
            "string indices_tensor_name = 2",
            "string dense_shape_tensor_name = 3",
        ),
        message("CompositeTensor", "repeated TensorInfo components = 2"),
        oneof("encoding", "string name = 1", "CooSparse coo_sparse = 4", "CompositeTensor composite_tensor = 5"),
        "DataType dtype = 2",
        "TensorShapeProto tensor_shape = 3",
    ),
    message(
        "SignatureDef",
        "map<string, TensorInfo> inputs = 1",
        "map<string, TensorInfo> outputs = 2",
        "string method_name = 3",
    ),
    message("AssetFileDef", "TensorInfo tensor_info = 1", "string filename = 2"),
    message(
        "MetaGraphDef",
        message(
            "MetaInfoDef",
            "string meta_graph_version = 1",
            "OpList stripped_op_list = 2",
            "google.protobuf.Any any_info = 3",
            "repeated string tags = 4",
            "string tensorflow_version = 5",
            "string tensorflow_git_version = 6",
            "bool stripped_default_attrs = 7",
        ),
        "MetaInfoDef meta_info_def = 1",
        "GraphDef graph_def = 2",
        "SaverDef saver_def = 3",
        "map<string, CollectionDef> collection_def = 4",
        "map<string, SignatureDef> signature_def = 5",
        "repeated AssetFileDef asset_file_def = 6",
    ),
    message("SavedModel", "int64 saved_model_schema_version = 1", "repeated MetaGraphDef meta_graphs = 2"),
)
QueueRunnerDef = _declared.QueueRunnerDef
VariableDef = _declared.VariableDef
CollectionDef = _declared.CollectionDef
TensorInfo = _declared.TensorInfo
SignatureDef = _declared.SignatureDef
AssetFileDef = _declared.AssetFileDef
MetaGraphDef = _declared.MetaGraphDef
SavedModel = _declared.SavedModel
