"""`tf.io`."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.string_parts import decode_raw as decode_raw
    from rtensor._engine.ops.strings import decode_base64 as decode_base64, encode_base64 as encode_base64
    from rtensor.data.csv import decode_csv as decode_csv
    from rtensor.data.examples import (
        FixedLenFeature as FixedLenFeature, FixedLenSequenceFeature as FixedLenSequenceFeature,
        SparseFeature as SparseFeature, VarLenFeature as VarLenFeature, parse_example as parse_example,
        parse_single_example as parse_single_example, parse_single_sequence_example as parse_single_sequence_example,
    )
    from rtensor.data.files import (
        match_filenames_once as match_filenames_once, matching_files as matching_files, read_file as read_file,
        write_file as write_file,
    )
    from rtensor.data.queues import (
        PaddingFIFOQueue as PaddingFIFOQueue, PriorityQueue as PriorityQueue, QueueBase as QueueBase,
        RandomShuffleQueue as RandomShuffleQueue,
    )
    from rtensor.data.sequence_examples import parse_sequence_example as parse_sequence_example
    from rtensor.data.serialized import (
        decode_compressed as decode_compressed, decode_json_example as decode_json_example,
        parse_tensor as parse_tensor, serialize_tensor as serialize_tensor,
    )
    from rtensor.data.serialized_sparse import (
        deserialize_many_sparse as deserialize_many_sparse, serialize_many_sparse as serialize_many_sparse,
        serialize_sparse as serialize_sparse,
    )
    from rtensor.image._codecs import (
        decode_bmp as decode_bmp, decode_gif as decode_gif, decode_image as decode_image, decode_jpeg as decode_jpeg,
        decode_png as decode_png, encode_jpeg as encode_jpeg, is_jpeg as is_jpeg,
    )
    from rtensor.image._jpeg import (
        decode_and_crop_jpeg as decode_and_crop_jpeg, extract_jpeg_shape as extract_jpeg_shape,
    )
    from rtensor.io import gfile as gfile
    from rtensor.python_io import (
        TFRecordCompressionType as TFRecordCompressionType, TFRecordOptions as TFRecordOptions,
        TFRecordWriter as TFRecordWriter, tf_record_iterator as tf_record_iterator,
    )
    from rtensor.train.graph_files import write_graph as write_graph

declare_names(__name__)
