"""A writer and a reader for each kind of file. Only `tf` is imported, so each reader must load all that it needs.

python file_kinds.py write FOLDER   writes one of each
python file_kinds.py read PATH...   reads each in a process of its own, and prints a line of JSON for it
"""

import gc
import importlib
import json
import os
import sys
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

import rtensor as tf

LAYER = {"name": "p", "type": "Parameter", "top": ["p"], "parameter_param": {"shape": {"dim": [2]}}}


def _model():
    """Its tensor `answer` is 24."""
    example = tf.train.Example(features={"feature": {"n": {"int64_list": {"value": [5]}}}}).SerializeToString()
    features = {"n": tf.FixedLenFeature([], tf.int64)}
    parsed = tf.data.Dataset.from_tensors(example).map(lambda x: tf.parse_single_example(x, features)["n"])
    rows = tf.data.Dataset.range(4).flat_map(tf.data.Dataset.from_tensors).filter(lambda n: n > 0).map(lambda n: 2 * n)
    rows = rows.concatenate(parsed).shuffle(9).cache().batch(9).prefetch(1)
    total = tf.to_float(tf.reduce_sum(rows.make_one_shot_iterator().get_next()))  # 17
    picture = tf.image.resize_images(tf.ones([1, 1, 1, 1]), [2, 2])
    pooled = tf.reduce_sum(tf.nn.max_pool(picture, [1, 2, 2, 1], [1] * 4, "VALID"))  # 1
    weight = tf.Variable([1.0, 2.0, 3.0], name="weight")
    answer = tf.identity(total + pooled + tf.scan(tf.add, weight)[-1], "answer")
    tf.train.AdamOptimizer().minimize(answer)
    return weight, answer


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tf.Graph().as_default(), tf.Session() as session:
        weight, answer = _model()
        session.run(tf.global_variables_initializer())
        frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["answer"])
        tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)
        tf.train.write_graph(frozen, folder, "frozen.pbtxt")
        tf.saved_model.simple_save(session, str(folder / "export"), {"weight": weight}, {"answer": answer})
        for name, settings in {"plain": {}, "sharded": {"sharded": True}, "v1": {"write_version": 1}}.items():
            tf.train.Saver(save_relative_paths=True, **settings).save(session, folder / name)
        tf.train.Checkpoint(weight=weight).write(folder / "objects")
        with tf.summary.FileWriter(folder) as writer:
            writer.add_summary(session.run(tf.summary.scalar("score", answer)))
    next(folder.glob("events.*")).rename(folder / "events.tfevents")
    with tf.python_io.TFRecordWriter(str(folder / "rows.tfrecord")) as writer:
        writer.write(b"row")
    words = tf.contrib.learn.preprocessing.VocabularyProcessor(2).fit(["a b"])
    words.save(str(folder / "vocabulary.json"))
    net = tf.caffe.Net(tf.caffe.NetParameter(layer=[LAYER]), tf.caffe.TEST)
    net.params["p"][0].data[:] = 4, 2
    net.save(str(folder / "net.caffemodel"))
    net.save_hdf5(str(folder / "net.caffemodel.h5"))


def _checkpoint(prefix):
    reader = tf.train.load_checkpoint(prefix)
    names = [name for name in reader.get_variable_to_shape_map() if not name.startswith(("odd/", "_"))]  # bfloat16
    return {name: str(np.asarray(reader.get_tensor(name)).tolist()) for name in names}


def _graph(load):
    with tf.Graph().as_default() as graph, tf.Session() as session:
        load(session)
        ops = graph.get_operations()
        found = {"types": Counter(op.type for op in ops), "lacking": [op.name for op in ops if "_refusal" in op._attrs]}
        return found | {op.name: float(session.run(op.outputs[0])) for op in ops if op.name == "answer"}


def _load_meta_graph(path, session):
    saver, prefix = tf.train.import_meta_graph(path), path.with_suffix("")
    if tf.train.checkpoint_exists(prefix):
        saver.restore(session, prefix)


def _load_graph_def(path):
    if path.suffix == ".pb":
        return tf.import_graph_def(tf.GraphDef.FromString(path.read_bytes()), name="")
    from google.protobuf import text_format

    return tf.import_graph_def(text_format.Parse(path.read_text(), tf.GraphDef()), name="")


def _weights(path):
    """Those of the layer `p`, which are zeros if the file has none."""
    net = tf.caffe.Net(tf.caffe.NetParameter(layer=[LAYER]), tf.caffe.TEST, weights=str(path))
    return net.params["p"][0].data.tolist()


def _solver_state(path):
    from rtensor.caffe._snapshots import read_state

    return read_state(path).iter


def _keras_model(path):
    with tf.Graph().as_default(), tf.Session():
        return [weight.tolist() for weight in tf.keras.models.load_model(str(path)).get_weights()]


def _vocabulary(path):
    words = tf.contrib.learn.preprocessing.VocabularyProcessor.restore(str(path))
    return [words.vocabulary_.reverse(number) for number in range(len(words.vocabulary_))]


#: By the first pattern that fits a file's name. Those without a reader are read with another file, or are no format.
READERS = {
    "*.index": lambda path: _checkpoint(path.with_suffix("")),
    "*.meta": lambda path: _graph(lambda session: _load_meta_graph(path, session)),
    "saved_model.pb": lambda path: _graph(lambda session: tf.saved_model.load(session, ["serve"], str(path.parent))),
    "*.pb": lambda path: _graph(lambda session: _load_graph_def(path)),
    "*.pbtxt": lambda path: _graph(lambda session: _load_graph_def(path)),
    "checkpoint": lambda path: Path(tf.train.latest_checkpoint(path.parent)).name,
    "*.tfevents": lambda path: [x.simple_value for y in tf.train.summary_iterator(str(path)) for x in y.summary.value],
    "*.tfrecord": lambda path: [row.hex() for row in tf.python_io.tf_record_iterator(str(path))],
    "vocabulary.*": _vocabulary,
    "*.caffemodel*": _weights,
    "*.solverstate*": _solver_state,
    **dict.fromkeys(["functional.h5", "sequential.h5"], _keras_model),
    **dict.fromkeys(["v1", "model"], _checkpoint),
    **dict.fromkeys(["*-of-0000?", "answers.json", "expected.json", "saved_model.json", "cudnn.h5"]),
    **dict.fromkeys(["ops.*.gz", "words.txt"]),
}


def reader_of(path):
    return READERS[next(filter(path.match, READERS))]


def _print_contents(path):
    try:
        found = reader_of(path)(path)
    except Exception:
        found = traceback.format_exc()
    print(json.dumps(found), flush=True)


def _read_in_child(path):
    """Windows cannot fork, and a new process for each file would take minutes. So there, all share this one."""
    if sys.platform == "win32":
        _print_contents(path)
    elif os.fork() == 0:
        _print_contents(path)
        os._exit(0)
    else:
        os.wait()


if __name__ == "__main__":
    # Other packages load once, and not in each child. None of them knows of rtensor.
    for name in ("google.protobuf.descriptor_pb2", "google.protobuf.text_format", "h5py", "logging", "scipy.special"):
        importlib.import_module(name)
    gc.disable()  # in a child, a collection would copy the parent's memory
    for path in map(Path, sys.argv[2:]):
        {"write": write, "read": _read_in_child}[sys.argv[1]](path)
