"""`tf.io`."""

from rtensor._engine.core.missing import missing_name
from rtensor._engine.ops.string_parts import decode_raw
from rtensor._engine.ops.strings import decode_base64, encode_base64
from rtensor.data.csv import decode_csv
from rtensor.data.examples import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    VarLenFeature,
    parse_example,
    parse_single_example,
    parse_single_sequence_example,
)
from rtensor.data.files import match_filenames_once, matching_files, read_file, write_file
from rtensor.data.queues import PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from rtensor.image import decode_bmp, decode_gif, decode_image, decode_jpeg, decode_png, encode_jpeg, is_jpeg
from rtensor.io import gfile
from rtensor.python_io import TFRecordCompressionType, TFRecordOptions, TFRecordWriter, tf_record_iterator
from rtensor.train.graph_files import write_graph

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "PaddingFIFOQueue",
    "QueueBase",
    "RandomShuffleQueue",
    "TFRecordCompressionType",
    "TFRecordOptions",
    "TFRecordWriter",
    "VarLenFeature",
    "decode_base64",
    "decode_bmp",
    "decode_csv",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "decode_raw",
    "encode_base64",
    "encode_jpeg",
    "gfile",
    "is_jpeg",
    "match_filenames_once",
    "matching_files",
    "parse_example",
    "parse_single_example",
    "parse_single_sequence_example",
    "read_file",
    "tf_record_iterator",
    "write_file",
    "write_graph",
]

__getattr__ = missing_name(__name__)
