"""What the `tf` namespace itself shows of input, strings and sparse tensors."""

from rtensor._engine.ops.edit_distance import edit_distance
from rtensor._engine.ops.sparse import reduce_sum as sparse_reduce_sum
from rtensor._engine.ops.sparse import reorder as sparse_reorder
from rtensor._engine.ops.sparse import retain as sparse_retain
from rtensor._engine.ops.sparse import sparse_dense_matmul as sparse_tensor_dense_matmul
from rtensor._engine.ops.sparse import sparse_placeholder, sparse_to_dense
from rtensor._engine.ops.sparse import to_dense as sparse_tensor_to_dense
from rtensor._engine.ops.sparse import to_indicator as sparse_to_indicator
from rtensor._engine.ops.sparse import transpose as sparse_transpose
from rtensor._engine.ops.sparse_algebra import add as sparse_add
from rtensor._engine.ops.sparse_algebra import softmax as sparse_softmax
from rtensor._engine.ops.sparse_features import fill_empty_rows as sparse_fill_empty_rows
from rtensor._engine.ops.sparse_features import reshape as sparse_reshape
from rtensor._engine.ops.sparse_tensor import SparseTensor, SparseTensorValue
from rtensor._engine.ops.string_parts import decode_raw, reduce_join, string_join, string_split
from rtensor._engine.ops.strings import (
    as_string,
    decode_base64,
    encode_base64,
    regex_replace,
    string_strip,
    string_to_hash_bucket_fast,
    string_to_number,
    substr,
)
from rtensor.data.csv import decode_csv
from rtensor.data.examples import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    VarLenFeature,
    parse_example,
    parse_single_example,
    parse_single_sequence_example,
)
from rtensor.data.files import matching_files, read_file, write_file
from rtensor.data.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from rtensor.data.readers import (
    FixedLengthRecordReader,
    IdentityReader,
    ReaderBase,
    TextLineReader,
    TFRecordReader,
    WholeFileReader,
)
from rtensor.data.tables import tables_initializer

__all__ = [
    "FIFOQueue",
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "FixedLengthRecordReader",
    "IdentityReader",
    "PaddingFIFOQueue",
    "QueueBase",
    "RandomShuffleQueue",
    "ReaderBase",
    "SparseTensor",
    "SparseTensorValue",
    "TFRecordReader",
    "TextLineReader",
    "VarLenFeature",
    "WholeFileReader",
    "as_string",
    "decode_base64",
    "decode_csv",
    "decode_raw",
    "edit_distance",
    "encode_base64",
    "matching_files",
    "parse_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "read_file",
    "reduce_join",
    "regex_replace",
    "sparse_add",
    "sparse_fill_empty_rows",
    "sparse_placeholder",
    "sparse_reduce_sum",
    "sparse_reorder",
    "sparse_reshape",
    "sparse_retain",
    "sparse_softmax",
    "sparse_tensor_dense_matmul",
    "sparse_tensor_to_dense",
    "sparse_to_dense",
    "sparse_to_indicator",
    "sparse_transpose",
    "string_join",
    "string_split",
    "string_strip",
    "string_to_hash_bucket_fast",
    "string_to_number",
    "substr",
    "tables_initializer",
    "write_file",
]
