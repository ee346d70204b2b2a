"""Models as old scripts exported them, with what TensorFlow 1.15 computes from each. To renew `fixtures/exports`, run
this in `tests/python` with a Python 3.7 that has TensorFlow:

python -m reference.exports
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from reference import harness

RECORDED = Path(__file__).parents[1] / "fixtures" / "exports"


def examples(tf):
    def example(n):
        features = {
            "x": {"float_list": {"value": [n / 4, 1]}},
            "id": {"int64_list": {"value": [n % 3]}},
            "words": {"bytes_list": {"value": [b"a", b"b", b"zz"][: n % 4]}},
        }
        features = {key: tf.train.Feature(**fields) for key, fields in features.items()}
        return tf.train.Example(features={"feature": features}).SerializeToString()

    return [example(n) for n in range(6)]


def write_inputs(tf):
    """The files that the pipelines read, in the working folder."""
    with tf.python_io.TFRecordWriter("examples") as writer:
        for example in examples(tf):
            writer.write(example)
    Path("rows.csv").write_bytes(b"a,b\n" + b"".join(b"%d,%d\n" % (n, n * n) for n in range(6)))


def pipelines(tf):
    """What to fetch. Every iterator that needs it is started by the collection "starts"."""
    data, fused = tf.data.Dataset, tf.data.experimental
    features = {"x": tf.FixedLenFeature([2], tf.float32), "words": tf.VarLenFeature(tf.string)}
    features["absent"] = tf.FixedLenFeature([], tf.int64, 7)
    scale, offset = tf.placeholder_with_default(2.0, []), tf.constant(0.5)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1)

    def parse(example):
        return tf.parse_single_example(example, features)

    def weigh(found):
        x = tf.cond(found["x"][0] > 0.3, lambda: found["x"] * scale, lambda: found["x"] + offset)
        return x, table.lookup(found["words"].values)

    records = tf.data.TFRecordDataset("examples").map(parse, 2).filter(lambda found: found["absent"] > 0)
    restartable = records.map(weigh).padded_batch(2, ([2], [None])).make_initializable_iterator()
    tf.add_to_collection("starts", tf.tables_initializer())
    tf.add_to_collection("starts", restartable.initializer)
    lines = data.from_tensors("rows.csv").apply(fused.parallel_interleave(tf.data.TextLineDataset, 2)).skip(1)
    lines = lines.apply(fused.shuffle_and_repeat(3, seed=1))
    once = [
        lines.apply(fused.map_and_batch(lambda line: tf.stack(tf.decode_csv(line, [[0.0]] * 2)), 2)),
        tf.data.FixedLengthRecordDataset("rows.csv", 2, 4, 2).window(2).flat_map(lambda window: window.batch(2)),
        records.batch(2).map(lambda found: tf.sparse.to_dense(found["words"], "")),
    ]
    steps = {"n": tf.train.FeatureList(feature=[{"int64_list": {"value": [n]}} for n in (4, 5)])}
    sequence = tf.train.SequenceExample(feature_lists={"feature_list": steps}).SerializeToString()
    wanted = {"n": tf.FixedLenSequenceFeature([], tf.int64), "none": tf.FixedLenSequenceFeature([], tf.int64, True)}
    context, lists = tf.parse_single_sequence_example(sequence, {"absent": features["absent"]}, wanted)
    fetched = [*restartable.get_next(), *(each.make_one_shot_iterator().get_next() for each in once)]
    return [*fetched, context["absent"], lists["n"], lists["none"]]


def composed(tf):
    """The ops that rtensor writes out in others, and older forms of those that it has."""
    x, raw = tf.constant(harness.floats(2, 4, 5, 2)), tf.raw_ops
    boxes, rows = harness.floats(4, 4, low=-0.2, high=1.2), tf.reshape(x[0], [10, 4])
    cell = tf.contrib.rnn.LSTMBlockCell(2, cell_clip=0.2, use_peephole=True)
    return [
        tf.image.crop_and_resize(x, boxes, [0, 1, 1, 0], [3, 2], extrapolation_value=9),
        tf.image.crop_and_resize(x, boxes, [1, 1, 0, 0], [1, 3], "nearest"),
        raw.NonMaxSuppression(boxes=boxes, scores=boxes[:, 0], max_output_size=3, iou_threshold=0.1),
        tf.fake_quant_with_min_max_args(rows, -1.1, 1.5, 3),
        tf.fake_quant_with_min_max_vars(rows, 0.0, 0.0),
        tf.fake_quant_with_min_max_vars_per_channel(rows, -boxes[0] - 1, boxes[1] + 1, 4, True),
        raw.Bucketize(input=tf.round(rows), boundaries=[-1.0, 0.5, 1.0]),
        *(getattr(tf.sparse, f"segment_{kind}")(rows, [3, 1, 1], [0, 0, 2]) for kind in ("sum", "mean", "sqrt_n")),
        *cell(rows, (rows[:, :2], rows[:, 2:]))[1],
    ]


def partitioned(tf):
    """Two devices hold the rows of an embedding, and each run trains them."""
    with tf.device(lambda op: "/cpu:0" if "part_1" in op.name else ""):
        table = tf.get_variable("table", [5, 2], partitioner=tf.fixed_size_partitioner(3))
    others = [tf.Variable(value, trainable=False) for value in (["a", ""], np.int64(2**40), np.float64([0.1]))]
    with tf.control_dependencies([part.assign_add(tf.ones_like(part)) for part in table]):
        return [tf.concat([part.read_value() for part in table], 0), *map(tf.identity, others)]


#: Each with the settings of its saver.
META_GRAPHS = {
    "pipelines": (pipelines, {"allow_empty": True}),
    "composed": (composed, {}),
    "partitioned": (partitioned, {"sharded": True}),
    "v1": (partitioned, {"write_version": 1}),
    "v1_sharded": (partitioned, {"write_version": 1, "sharded": True}),
}


def write_meta_graph(tf, name, folder):
    build, settings = META_GRAPHS[name]
    with tf.Graph().as_default(), tf.Session() as session:
        for tensor in build(tf):
            tf.add_to_collection("fetches", tensor)
        session.run(tf.global_variables_initializer())
        saver = tf.train.Saver(save_relative_paths=True, **settings)
        saver.save(session, str(folder / "model"), write_meta_graph=False)
        tf.train.export_meta_graph(str(folder / "model.meta"), saver_def=saver.saver_def)


def read_meta_graph(tf, folder):
    """What two runs give."""
    with tf.Graph().as_default(), tf.Session() as session:
        saver = tf.train.import_meta_graph(str(folder / "model.meta"))
        if saver is not None:
            saver.restore(session, tf.train.latest_checkpoint(str(folder)))
        for op in tf.get_collection("starts"):
            session.run(op)
        return harness.encode([session.run(tf.get_collection("fetches")) for _ in range(2)])


def write_estimator(tf, folder):
    column = tf.feature_column
    x, ids = column.numeric_column("x", [2]), column.categorical_column_with_identity("id", 3)
    words = column.categorical_column_with_hash_bucket("words", 5)
    wide, deep = [column.crossed_column(["words", ids], 7)], [x, column.embedding_column(words, 2)]
    features = column.make_parse_example_spec(wide + deep)
    estimator = tf.estimator.DNNLinearCombinedRegressor("run", wide, dnn_feature_columns=deep, dnn_hidden_units=[2])
    estimator.train(lambda: (tf.parse_example(examples(tf), features), harness.floats(6)), steps=3)
    receiver = tf.estimator.export.build_parsing_serving_input_receiver_fn(features)
    shutil.move(estimator.export_saved_model("exported", receiver).decode(), str(folder))


def read_estimator(tf, folder):
    with tf.Session(graph=tf.Graph()) as session:
        signature = tf.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
        feed = {signature.inputs["inputs"].name: examples(tf)}
        return harness.encode(session.run(signature.outputs["outputs"].name, feed))


def main():
    import tensorflow as tf

    shutil.rmtree(RECORDED, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_inputs(tf)
        answers = {}
        for name in META_GRAPHS:
            (RECORDED / name).mkdir(parents=True)
            write_meta_graph(tf, name, RECORDED / name)
            answers[name] = read_meta_graph(tf, RECORDED / name)
        write_estimator(tf, RECORDED / "estimator")
        answers["estimator"] = read_estimator(tf, RECORDED / "estimator")
    (RECORDED / "answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
