"""Ops that rtensor meets only in files, and attrs that TensorFlow 2 added. Each case is a stored function.

To record them, and two SavedModels, from `tests/python` with a Python that has TensorFlow 2:

python -m reference.stored_ops
"""

import contextlib
import gzip
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from reference.harness import floats, fractions

RECORDED = Path(__file__).parents[1] / "fixtures" / "tensorflow2"
f, i, n = np.float32, np.int32, np.int64


def texts(*items):
    return np.array([item.encode() for item in items], object)


def op(op_type, **arguments):
    """The arrays among the arguments are fed, and the others are constants or attrs."""
    fed = {name: x for name, x in arguments.items() if isinstance(x, np.ndarray)}
    return (lambda tf, **given: getattr(tf.raw_ops, op_type)(**{**arguments, **given})), fed


def _examples(tf):
    rows = [{"a": [1.0, 2.0], "b": [b"x", b"y"], "c": [4, 5, 6]}, {"a": [3.0, 4.0], "d": [7], "e": [b"z"]}]
    made = [tf.train.Example() for _ in rows]
    for example, row in zip(made, rows, strict=True):
        for key, values in row.items():
            kind = {float: "float_list", int: "int64_list", bytes: "bytes_list"}[type(values[0])]
            getattr(example.features.feature[key], kind).value.extend(values)
    return tf.constant([example.SerializeToString(deterministic=True) for example in made])


def _parsed(tf, which):
    """`which` picks a batch or one example, so that the graph does not know the rank."""
    serialized = _examples(tf) if which is None else tf.gather(_examples(tf), which)
    return tf.raw_ops.ParseExampleV2(
        serialized=serialized, names=tf.constant([], tf.string), sparse_keys=["b"], dense_keys=["a", "d"],
        ragged_keys=["c", "e"], dense_defaults=[tf.constant([]), n(9)], num_sparse=1, sparse_types=[tf.string],
        ragged_value_types=[tf.int64, tf.string], ragged_split_types=[tf.int32, tf.int64], dense_shapes=[[2], []],
    )  # fmt: skip


def _sequences(tf):
    made = [tf.train.SequenceExample() for _ in range(3)]
    for example, steps in zip(made, ([[1, 2], [], [3]], [], [[4], []]), strict=True):
        for key in "ac":
            example.context.feature[key].int64_list.value.extend(map(len, steps))
        for step in steps:
            for key in "ac":
                example.feature_lists.feature_list[key].feature.add().int64_list.value.extend(step)
            example.feature_lists.feature_list["b"].feature.add().float_list.value.extend([len(step), 0.5])
    return [example.SerializeToString(deterministic=True) for example in made]


def _sequence_attrs(tf):
    return {
        "debug_name": tf.constant([], tf.string), "context_sparse_keys": ["a"], "context_dense_keys": ["d"],
        "feature_list_sparse_keys": ["a"], "feature_list_dense_keys": ["b"], "context_dense_defaults": [n(9)],
        "Ncontext_sparse": 1, "context_sparse_types": [tf.int64], "context_dense_shapes": [[]],
        "Nfeature_list_sparse": 1, "feature_list_sparse_types": [tf.int64], "Nfeature_list_dense": 1,
        "feature_list_dense_types": [tf.float32], "feature_list_dense_shapes": [[2]],
    }  # fmt: skip


def _parsed_sequences_v1(tf):
    return tf.raw_ops.ParseSequenceExample(
        serialized=_sequences(tf), **_sequence_attrs(tf), feature_list_dense_missing_assumed_empty=["b"],
        Ncontext_dense=1,
    )  # fmt: skip


def _parsed_sequences(tf, which):
    parsed = tf.raw_ops.ParseSequenceExampleV2(
        serialized=tf.gather(_sequences(tf), which), **_sequence_attrs(tf), context_ragged_keys=["c"],
        feature_list_ragged_keys=["c"], feature_list_dense_missing_assumed_empty=[True],
        context_ragged_value_types=[tf.int64], context_ragged_split_types=[tf.int64],
        feature_list_ragged_value_types=[tf.int64], feature_list_ragged_split_types=[tf.int32],
    )  # fmt: skip
    unset = {} if which.shape.rank else {"context_ragged_row_splits": [], "feature_list_ragged_outer_splits": []}
    return parsed._replace(**unset)  # for one example, TensorFlow gives whatever was in memory


def rewritten(tf, x):
    """A list that starts full, and one that grows and whose items change their shape."""

    def step(k, full, growing):
        return k + 1, full.write(k, full.read(k) + full.read(0)), growing.write(1, x[:k])

    full = tf.TensorArray(tf.float32, 3, element_shape=[]).unstack(x).write(2, 9.0)
    growing = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False).write(0, x)
    _, full, growing = tf.while_loop(lambda k, *_: k < 3, step, [0, full, growing])
    return full.stack(), growing.concat()


def _drawn(tf, seed):
    random = tf.random
    draws = random.stateless_uniform, random.stateless_normal, random.stateless_truncated_normal
    return [*(draw([5], seed) for draw in draws), random.stateless_uniform([5], seed, 0, 9, tf.int32)]


def _grown(tf, x):
    items = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    return tf.while_loop(lambda k, _: k < 3, lambda k, items: (k + 1, items.write(k, x)), [0, items])[1].stack()


def _last_item(tf, x):
    start = [0, x, tf.TensorArray(tf.float32, 1, element_shape=[2])]
    return tf.while_loop(lambda k, *_: k < 3, lambda k, y, items: (k + 1, y * x, items.write(0, y)), start)[2].stack()


def _in_bfloat16(tf, x):
    weights = [tf.constant(values, tf.bfloat16) for values in ([1.5, -0.3], 2.7)]
    return [tf.cast(y, tf.float32) for y in (tf.cast(x, tf.bfloat16), *weights)]


IMAGES, SOUND, MATRICES, WORDS = floats(1, 5, 4, 2), floats(40, 2), floats(2, 3, 4), texts(*"abcdef")
SPARSE = {"indices": n([[0, 1], [1, 0], [1, 2]]), "values": f([1, 2, 3]), "shape": n([2, 3])}
SPLITS, COUNTED, ONES = n([0, 3, 3, 4, 6]), i([1, 1, 3, 0, 7, 2]), [1, 1, 1, 1]
LSTM = {
    "seq_len_max": np.array(3), "x": floats(3, 2, 1), "cs_prev": floats(2, 2), "h_prev": floats(2, 2, seed=1),
    "w": floats(3, 8), "b": floats(8), **{name: floats(2, seed=k) for k, name in enumerate(["wci", "wcf", "wco"])},
}  # fmt: skip
GRAMS = {"data": WORDS, "data_splits": SPLITS, "separator": "-", "left_pad": "<", "right_pad": ">"}
SCALED = {"images": IMAGES, "size": [3, 7], "scale": f([0.6, 1.5]), "translation": f([0, 0.7])}
PADDED = {"input": IMAGES, "strides": ONES, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 0, 1, 0, 0]}
MIRRORED = {"input": IMAGES, "paddings": [[0, 0], [1, 1], [0, 1], [0, 0]], "mode": "REFLECT", "padding": "VALID"}
WARPED = {
    "images": floats(2, 5, 4, 1),
    "transforms": f([[1.9, 0.7, -3.2, -0.8, 2.3, 0.45, 0.01, 0]]),
    "output_shape": [5, 6],
}
VOLUMES = floats(1, 2, 3, 1, 2)
CHANNELS = {"scale": f([1, 2]), "offset": f([3, 4]), "mean": f([0, 1]), "variance": f([4, 9]), "is_training": False}
FILTERS = ["lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]
BANDS = [
    ("V2", [-1, 2], {}),
    ("V3", [-2, 1], {}),
    ("V3", [-2, -1], {"align": "LEFT_RIGHT"}),
    ("V3", 1, {}),
    ("V3", 0, {}),
]


def _bands(version, k, attrs):
    def build(tf, x):
        raw = vars(tf.raw_ops)
        x = tf.ensure_shape(x, MATRICES.shape)
        part = raw[f"MatrixDiagPart{version}"](input=x, k=k, padding_value=9.0, **attrs)
        sizes = [{"num_rows": rows, "num_cols": columns} for rows, columns in ((-1, -1), (3, 4), (3, -1))]
        made = [raw[f"MatrixDiag{version}"](diagonal=part, k=k, padding_value=0.0, **each, **attrs) for each in sizes]
        return [part, *made, raw[f"MatrixSetDiag{version}"](input=x, diagonal=-part, k=k, **attrs)]

    return build, {"x": MATRICES}


CASES = [
    op("AudioSpectrogram", input=SOUND[:, :1], window_size=12, stride=7),
    op("AudioSpectrogram", input=SOUND[:, :1], window_size=8, stride=8, magnitude_squared=True),
    op("AudioSpectrogram", input=SOUND, window_size=64, stride=1),
    op("Mfcc", spectrogram=fractions(1, 2, 65), sample_rate=16000),
    op("Mfcc", spectrogram=fractions(2, 1, 17), sample_rate=8000, lower_frequency_limit=300, dct_coefficient_count=4,
       filterbank_channel_count=5),
    op("BlockLSTM", **LSTM),
    op("BlockLSTM", **LSTM, use_peephole=True, cell_clip=0.5, forget_bias=0.0),
    (lambda tf, **x: tf.raw_ops.BlockLSTM(**x).h, {**LSTM, "seq_len_max": np.array(2)}),
    op("BlockLSTMV2", **LSTM, use_peephole=True),
    op("GRUBlockCell", x=floats(2, 1), h_prev=floats(2, 2), w_ru=floats(3, 4), w_c=floats(3, 2), b_ru=floats(4),
       b_c=floats(2)),
    op("DenseBincount", input=COUNTED, size=4, weights=f([])),
    op("DenseBincount", input=COUNTED.reshape(2, 3), size=4, weights=floats(2, 3)),
    op("DenseBincount", input=COUNTED.reshape(2, 3), size=4, weights=i([]), binary_output=True),
    op("DenseBincount", input=i([]), size=0, weights=n([])),
    op("RaggedBincount", splits=SPLITS, values=COUNTED, size=4, weights=floats(6)),
    op("SparseBincount", indices=SPARSE["indices"], values=COUNTED[:3], dense_shape=n([2, 3]), size=4, weights=i([])),
    op("SparseBincount", indices=n([[0], [2]]), values=COUNTED[:2], dense_shape=n([3]), size=2, weights=f([])),
    *(
        op("RaggedTensorToTensor", shape=shape, values=WORDS, default_value="?", row_partition_tensors=[SPLITS],
           row_partition_types=["ROW_SPLITS"])
        for shape in (n(-1), n([5, 2]), n([-1, 4]).tolist())
    ),
    op("RaggedTensorToTensor", shape=n(-1), values=floats(3, 2), default_value=f([8, 9]),
       row_partition_tensors=[n(3), n([0, 0, 1]), n([0, 0, 2])],
       row_partition_types=["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]),
    op("RaggedTensorToSparse", rt_nested_splits=[n([0, 1, 4]), SPLITS], rt_dense_values=floats(6, 2)),
    op("RaggedGather", params_nested_splits=[SPLITS], params_dense_values=WORDS, indices=i([3, 0, 1]),
       OUTPUT_RAGGED_RANK=1),
    op("RaggedGather", params_nested_splits=[SPLITS], params_dense_values=WORDS, indices=i([[3], [0]]),
       OUTPUT_RAGGED_RANK=2),
    *(
        op("StringNGrams", **GRAMS, ngram_widths=widths, pad_width=margin, preserve_short_sequences=keeps)
        for widths, margin, keeps in (([1, 2], 0, False), ([3], -1, False), ([3, 5], 1, True), ([3], 0, True))
    ),
    (lambda tf: _parsed(tf, None), {}),
    (lambda tf: _parsed(tf, 0), {}),
    *((lambda tf, x: _parsed(tf, tf.squeeze(x)), {"x": x}) for x in (i([0]), i([1, 0]))),
    *(_bands(*band) for band in BANDS),
    op("ClipByValue", t=MATRICES, clip_value_min=-0.5, clip_value_max=0.25),
    op("Xlog1py", x=f([0, 2]), y=f([-1, 3])),
    (lambda tf, x: tf.einsum("...ij,...kj->...ik", x, x), {"x": MATRICES}),
    (lambda tf, x: tf.einsum("bij->jb", tf.squeeze(x)), {"x": MATRICES}),
    op("SparseMatMul", a=floats(2, 3), b=floats(2, 3), transpose_b=True, a_is_sparse=True),
    *(op("NthElement", input=MATRICES, n=1, reverse=reverse) for reverse in (False, True)),
    *(op("ToBool", input=x) for x in (np.array(0), f([0]), f([]), np.array(b"a", object))),
    *(op(f"TensorScatter{x}", tensor=MATRICES, indices=i([[1, 2]] * 2), updates=floats(2, 4)) for x in ("Max", "Min")),
    op("SparseSlice", **SPARSE, start=n([1, 0]), size=n([5, 2])),
    op("SparseConcat", concat_dim=1, indices=[SPARSE["indices"]] * 2, values=[f([1, 2, 3])] * 2,
       shapes=[n([2, 3])] * 2),
    *(
        op(f"SparseReduce{x}", **{f"input_{name}": part for name, part in SPARSE.items()}, reduction_axes=[1])
        for x in ("Sum", "Max")
    ),
    *(
        op("NonMaxSuppressionV4", boxes=fractions(6, 4), scores=fractions(6), max_output_size=8, iou_threshold=0.1,
           score_threshold=0.0, pad_to_max_output_size=pads)
        for pads in (False, True)
    ),
    (lambda tf, x: tf.io.decode_image(tf.io.encode_png(x), 3), {"x": np.arange(12, dtype=np.uint8).reshape(2, 2, 3)}),
    op("FusedPadConv2D", **MIRRORED, filter=floats(2, 2, 2, 1), strides=ONES),
    op("FusedResizeAndPadConv2D", **MIRRORED, size=[3, 6], filter=floats(2, 2, 2, 1), strides=ONES),
    *(op("ScaleAndTranslate", **SCALED, kernel_type=name, antialias=name != "lanczos5") for name in FILTERS),
    op("ImageProjectiveTransformV2", **WARPED, interpolation="NEAREST"),
    *(
        op("ImageProjectiveTransformV3", **WARPED, fill_value=7.0, interpolation="BILINEAR", fill_mode=mode)
        for mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
    ),
    (_drawn, {"seed": i([1, 2])}),
    (_grown, {"x": f([1, 2])}),
    (_last_item, {"x": f([2, 3])}),
    (lambda tf, x: [x == 2, x != x[0], tf.ones(2) == tf.ones(3), tf.ones(2) != tf.ones(3)], {"x": f([1, 2])}),
    (lambda tf, x: tf.nn.conv2d(tf.ensure_shape(x, [1, 3, 2, 4]), floats(2, 2, 2, 6), 1, "SAME"),
     {"x": floats(1, 3, 2, 4)}),
    (_in_bfloat16, {"x": f([1.00390625, 1.01171875, -3.1415927, np.inf, np.nan, 3.4e38])}),
    (lambda tf, x: tf.switch_case(x, [lambda: x + 5, lambda: x * 7]), {"x": np.array(1, i)}),
    (lambda tf, x: tf.raw_ops.BatchMatMulV3(x=x, y=x, Tout=tf.float32, adj_y=True), {"x": MATRICES}),
    op("CheckNumericsV2", tensor=f([1]), message=""),
    op("QuantizeAndDequantizeV4", input=MATRICES, input_min=0.0, input_max=0.0, num_bits=3),
    op("DepthwiseConv2dNative", **PADDED, filter=floats(2, 2, 2, 1)),
    op("MaxPool", **PADDED, ksize=[1, 2, 2, 1]),
    *(
        (lambda tf, x, layout=layout: tf.raw_ops.FusedBatchNormV3(x=x, **CHANNELS, data_format=layout).y,
         {"x": VOLUMES})
        for layout in ("NDHWC", "NCDHW")
    ),
    (_parsed_sequences_v1, {}),
    *((_parsed_sequences, {"which": i(which)}) for which in ([0, 1, 2], [], 0)),
    (rewritten, {"x": f([1, 2, 3])}),
    op("Erfinv", x=f([-1, -0.3, 0, 0.999, 2])),
    op("Ndtri", x=f([0, 1e-6, 0.5, 0.8, 1])),
    op("TopKV2", input=MATRICES, k=n(2), index_type="int64"),
    op("ArgMax", input=MATRICES > 0, dimension=1),
    op("NonMaxSuppressionV5", boxes=fractions(6, 4), scores=fractions(6), max_output_size=8, iou_threshold=0.5,
       score_threshold=0.3, soft_nms_sigma=0.0, pad_to_max_output_size=True),
]  # fmt: skip


def as_lists(array):
    array = np.asarray(array, object if isinstance(array, bytes) else None)
    items = [x.decode() if isinstance(x, bytes) else x for x in array.ravel().tolist()]
    return {"dtype": array.dtype.name, "shape": list(array.shape), "items": items}


def recorded_graph(tf):
    return tf.GraphDef.FromString(gzip.decompress((RECORDED / "ops.pb.gz").read_bytes()))


def recorded_types(tf):
    """The op types in the cases and in the models."""
    from rtensor._formats.graphs import saved_models

    models = [saved_models.read(str(RECORDED / name)) for name in ("words", "tables")]
    graphs = [recorded_graph(tf), *(model.meta_graphs[0].graph_def for model in models)]
    return {node.op for graph in graphs for function in graph.library.function for node in function.node_def} | {
        node.op for graph in graphs for node in graph.node
    }


def _record_cases(tf):
    """Case 3 is fed as `3/x`, and its results are `3/result:0` and on. Only the ranks of what is fed are known."""
    answers = []
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        for number, (build, fed) in enumerate(CASES):
            function = tf.function(lambda given, build=build: tf.nest.flatten(build(tf, **given)), autograph=False)
            with tf.name_scope(str(number)):
                given = {name: tf.compat.v1.placeholder(x.dtype, [None] * x.ndim, name) for name, x in fed.items()}
                results = tf.identity_n(function(given), "result")
            answers.append(list(map(as_lists, session.run(results, {given[name]: x for name, x in fed.items()}))))
    (RECORDED / "ops.pb.gz").write_bytes(gzip.compress(graph.as_graph_def().SerializeToString(), mtime=0))
    (RECORDED / "ops.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))


def _record_model(tf):
    """Each word's line in a vocabulary, plus 2, plus what a mutable table has for it, times a bfloat16 weight."""
    Path("words.txt").write_text("red\ngreen\nblue\n")  # a relative path, since the table is named after it
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1, value_index_offset=2)
    model = tf.Module()
    model.lines, model.weight = tf.lookup.StaticHashTable(lines, -1), tf.Variable(tf.constant(1.5, tf.bfloat16))
    model.extra = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    model.extra.insert(["blue"], n([10]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def score(words):
        total = model.lines.lookup(words) + model.extra.lookup(words)
        return {"score": tf.cast(total, tf.float32) * tf.cast(model.weight, tf.float32)}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def change(words):
        model.extra.insert(words[:2], n([100, 200]))
        model.extra.remove(words[2:])
        return {"size": model.extra.size()}

    _save(tf, model, "words", {"score": score, "change": change})


def _record_tables(tf):
    """Tables that have had "red" and "green", and have lost "green". Two have vectors for values."""
    model, kinds = tf.Module(), tf.lookup.experimental
    model.tables = {
        "dense": kinds.DenseHashTable(tf.string, tf.int64, -1, "", "$", 8),
        "dense_rows": kinds.DenseHashTable(tf.string, tf.int64, [-1, -2], "", "$", 8),
        "rows": kinds.MutableHashTable(tf.string, tf.int64, [-1, -2]),
    }
    for name, table in model.tables.items():
        table.insert(["red", "green"], n([1, 2] if name == "dense" else [[1, 2], [3, 4]]))
        table.remove(tf.constant(["green"]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def find(words):
        sizes = [table.size() for table in model.tables.values()]
        return {"sizes": tf.stack(sizes), **{name: table.lookup(words) for name, table in model.tables.items()}}

    _save(tf, model, "tables", {"find": find})


def _save(tf, model, name, signatures):
    shutil.rmtree(RECORDED / name, ignore_errors=True)
    tf.saved_model.save(model, RECORDED / name, signatures)
    (RECORDED / name / "fingerprint.pb").unlink()


if __name__ == "__main__":
    import tensorflow

    RECORDED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        _record_model(tensorflow)
    _record_tables(tensorflow)
    _record_cases(tensorflow)
