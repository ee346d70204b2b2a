"""Each reader: where its seeds come from, how they are damaged, how it is called, and what it may raise.

Everything happens in the working folder. The damaged file's name has "bad" in it, and so must any complaint.
"""

import contextlib
import functools
import gzip
import io
import re
import shutil
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
from google.protobuf.message import DecodeError

import rtensor as tf
from fuzz import sealing
from fuzz.mutations import in_place, of_binary, of_bytes, of_text, of_words
from reference import (
    caffe_forks,
    caffe_layers,
    caffe_programs,
    control_cases,
    exports,
    harness,
    idx,
    record_caffe,
    stored_ops,
)
from rtensor import caffe
from rtensor._cli import checking, inspection
from rtensor._formats.checkpoints import checkpoint_state
from rtensor._formats.graphs import model_files
from rtensor._formats.protos.model_messages import SavedModel
from rtensor._formats.records import framing
from rtensor.caffe import _lmdb, reports
from rtensor.caffe._outline import OUTLINE
from rtensor.caffe.proto import caffe_pb2
from rtensor.contrib.learn.datasets import mnist

FIXTURES = Path(__file__).parents[1] / "fixtures"
#: HDF5's words when it is denied memory. Without the cap it would have had it. The "image buffer" for a block of
#: metadata is no finding: HDF5 leaves it untouched, and sees next that the block would end beyond the file.
_DENIED_MEMORY = re.compile(r"allocation failed(?! for on disk image buffer)|(can't|unable to) allocate")


class Reader(NamedTuple):
    read: Callable
    seeds: Callable
    mutate: Callable
    errors: tuple


READERS = {}


def reader(seeds, mutate, *errors):
    def register(read):
        READERS[read.__name__] = Reader(read, seeds, mutate, errors or (tf.errors.OpError,))

    return register


def attempt(name, data):
    """Whether the file was read. Any error that is not a clear one passes through."""
    read, _, _, errors = READERS[name]
    try:
        with tf.Graph().as_default(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*debug_info")
            read(data)
    except errors as error:
        if (
            "bad" not in str(error)
            or isinstance(error, RecursionError | UnicodeError)
            or _DENIED_MEMORY.search(str(error))
        ):
            raise
        return False
    return True


def files(*patterns):
    return lambda: [path.read_bytes() for pattern in patterns for path in sorted(FIXTURES.glob(pattern))]


def _packed(data, other_way):
    return [gzip.compress(data, mtime=0), other_way(data)]


def written(name, data):
    Path(name).write_bytes(data)
    return name


# Checkpoints


def read_all(prefix):
    checkpoint = tf.train.load_checkpoint(prefix)
    checkpoint.debug_string()
    inspection.describe(prefix)
    for name in checkpoint.get_variable_to_shape_map():
        checkpoint.get_tensor(name)


def open_table(data):
    try:
        return sealing.OpenTable.FromString(data)
    except DecodeError:
        return sealing.OpenTable()


BUNDLES = [str(FIXTURES / "checkpoints" / x) for x in ("rtensor/values/model", "partitioned/model", "objects")]


@reader(files("checkpoints/rtensor/values/*.index", "checkpoints/partitioned/*.index"), of_bytes)
def index(data):
    shutil.copyfile(f"{BUNDLES[0]}.data-00000-of-00001", "bad.data-00000-of-00001")
    written("bad.index", sealing.resealed_table(data))
    read_all("bad")


@reader(lambda: list(map(sealing.open_bundle, BUNDLES)), of_binary(sealing.OpenTable))
def bundle(data):
    sealing.write_bundle(open_table(data), "bad")
    read_all("bad")


@reader(lambda: [sealing.open_v1(exports.RECORDED / "v1" / "model")], of_binary(sealing.OpenTable))
def v1_checkpoint(data):
    read_all(written("bad.ckpt", sealing.v1_table(open_table(data))))


@reader(
    files("checkpoints/rtensor/*/checkpoint"), of_text(checkpoint_state.CheckpointState), tf.errors.OpError, ValueError
)
def state_file(data):
    tf.train.latest_checkpoint(".", written("bad", data))


# Records


def _record_files():
    return [b"".join(map(framing.frame, exports.examples(tf))), *files("tensorboard/*.tfevents")()]


@reader(_record_files, of_bytes)
def tf_records(data):
    list(tf.python_io.tf_record_iterator(written("bad", sealing.resealed_records(data))))


@reader(lambda: _packed(_record_files()[0], zlib.compress), of_bytes)
def compressed_records(data):
    list(tf.python_io.tf_record_iterator(written("bad", data), "ZLIB" if data.startswith(b"x") else "GZIP"))


@reader(lambda: list(framing.read_records(io.BytesIO(_record_files()[1]), "")), of_binary(tf.Event))
def events(data):
    list(map(str, tf.train.summary_iterator(written("bad", framing.frame(data)))))


@reader(lambda: exports.examples(tf), of_binary(tf.train.Example))
def example(data):
    features = {"x": tf.FixedLenFeature([2], tf.float32), "words": tf.VarLenFeature(tf.string)}
    features["id"] = tf.FixedLenSequenceFeature([1], tf.int64, allow_missing=True)
    tf.Session().run(tf.parse_example([data, data], features, "bad"))


# Graphs


def _graph_defs():
    """Every ninth row of each table of ops, with its gradients."""
    rows = [row for table in harness.tables("ops") for row in harness.cases_of(table)[::9]]
    for row in rows + control_cases.RECORDED[::3]:
        with tf.Graph().as_default() as graph, contextlib.suppress(Exception):  # some rows are about errors
            outputs, feed = harness.build(tf, row)
            harness.attempt(tf.gradients, outputs[0], list(feed))
            yield graph.as_graph_def(add_shapes=True)


def _stored_graphs():
    """TensorFlow's: with frames, with functions, and with ops that are written out in others."""
    paths = [*FIXTURES.glob("models/tensorflow/*/frozen.pb"), *FIXTURES.glob("exports/[cp]*/model.meta")]
    return [model_files.graphs_in(model_files.read(str(path), *model_files.KINDS))[0] for path in sorted(paths)]


def _serialized(messages):
    return [each.SerializeToString(deterministic=True) for each in messages]


def _describe(data):
    inspection.describe(written("bad.pb", data))


@reader(lambda: _serialized(_graph_defs()), of_binary(tf.GraphDef), tf.errors.OpError, ValueError)
def graph(data):
    _describe(data)


@reader(lambda: _serialized(_stored_graphs()), of_binary(tf.GraphDef), tf.errors.OpError, ValueError)
def stored_graph(data):
    _describe(data)


def _small_model():
    x, words = tf.placeholder(tf.float32, [None], "x"), tf.constant(written("words", b"a\nb\n"))
    y = x * tf.Variable([2.0], name="w")
    tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(words, tf.string, -2, tf.int64, -1), -1)
    tf.train.input_producer([1.0], shuffle=False)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session, x, y, words


def _meta_graphs():
    with tf.Graph().as_default():
        session = _small_model()[0]
        return [Path(tf.train.Saver().save(session, "./bad") + ".meta").read_bytes()]


def _text_graphs():
    return [str(model_files.graphs_in(tf.MetaGraphDef.FromString(data))[0]).encode() for data in _meta_graphs()]


@reader(_text_graphs, of_text(tf.GraphDef), tf.errors.OpError, ValueError)
def text_graph(data):
    _describe(data)


@reader(_meta_graphs, of_binary(tf.MetaGraphDef), tf.errors.OpError, ValueError)
def meta_graph(data):
    if saver := tf.train.import_meta_graph(written("bad.meta", data)):
        saver.restore(tf.Session(), "./bad")


def _saved_models():
    shutil.rmtree("bad_model", ignore_errors=True)
    with tf.Graph().as_default():
        session, x, y, words = _small_model()
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, words)
        tf.saved_model.simple_save(session, "bad_model", {"x": x}, {"y": y}, tf.tables_initializer())
    return [Path("bad_model/saved_model.pb").read_bytes()]


@reader(_saved_models, of_binary(SavedModel), tf.errors.OpError, ValueError, RuntimeError)
def saved_model(data):
    written("bad_model/saved_model.pb", data)
    tf.saved_model.load(tf.Session(), ["serve"], "bad_model")
    inspection.describe("bad_model")


def _later_models():
    shutil.copytree(stored_ops.RECORDED / "words", "bad_words", dirs_exist_ok=True)
    return [Path("bad_words/saved_model.pb").read_bytes()]


@reader(_later_models, of_binary(SavedModel), tf.errors.OpError, ValueError)
def later_saved_model(data):
    """TensorFlow 2's, with an asset and tables. `check` loads it."""
    checking.report(written("bad_words/saved_model.pb", data))


def _later_graphs():
    """One for each case, with only the functions that it calls."""
    whole = stored_ops.recorded_graph(tf)
    for number in range(len(stored_ops.CASES)):
        nodes = [node for node in whole.node if node.name.startswith(f"{number}/")]
        functions, text = [], str(nodes)
        while called := [x for x in whole.library.function if f'"{x.signature.name}"' in text and x not in functions]:
            functions, text = functions + called, str(called)
        yield tf.GraphDef(node=nodes, library={"function": functions}, versions=whole.versions)


@reader(lambda: _serialized(_later_graphs()), of_binary(tf.GraphDef), tf.errors.OpError, ValueError)
def later_graph(data):
    _describe(data)


# Caffe


def _nets():
    return [case.keywords["text"].encode() for case in caffe_layers.CASES.values()]


@reader(_nets, of_text(caffe_pb2.NetParameter), caffe.CaffeError)
def prototxt(data):
    reports.problems(written("bad.prototxt", data))
    reports.describe("bad.prototxt")


def _fork_nets():
    """Those that OpenCV ran, and one for each other type of layer."""
    yolo, grids = "num_classes: 1 num_box: 2 biases: [1, 2, 3, 4]", "mask: [0, 1, 1, 0] anchors_scale: [8, 4]"
    others = [
        ("Axpy", "a x x", ""), ("BN", "x", "bn_param { frozen: true }"), ("BN", "x", "bn_param { bn_mode: LEARN }"),
        ("Upsample", "x x", "upsample_param { scale: 2 pad_out_h: true }"), ("Reorg", "x", "reorg_param { stride: 2 }"),
        ("SmoothL1Loss", "x x x", "smooth_l1_loss_param { sigma: 3 }"), ("SeLu", "x", "selu_param { lambda: 2 }"),
        ("SeLuDropout", "x", "selu_dropout_param { alpha: 1 } phase: TRAIN"),
        ("YoloDetectionOutput", "x", f"yolo_detection_output_param {{ {yolo} }}"),
        ("Yolov3DetectionOutput", "x x", f"yolov3_detection_output_param {{ {yolo} {grids} }}"),
    ]  # fmt: skip
    inputs = {"x": np.zeros((1, 12, 2, 4)), "a": np.zeros((1, 12))}
    text = "module: 'rpn.proposal_layer' layer: 'ProposalLayer' param_str: 'feat_stride: 16, scales: [2, 4, 8]'"
    cases = [*caffe_forks.CASES.values(), *((caffe_forks.layer(*other), inputs) for other in others)]
    cases.append(caffe_forks.alone("Python", f"python_param {{ {text} }}", **caffe_forks.PROPOSAL_INPUTS))
    return [caffe_forks.with_inputs(*case).encode() for case in cases]


@reader(_fork_nets, of_text(caffe_pb2.NetParameter), caffe.CaffeError)
def fork_prototxt(data):
    net = caffe.Net(written("bad.prototxt", data), caffe.TEST)
    if sum(blob.count for blob in net.blobs.values()) < 100_000:
        net.forward()


def _solver():
    return record_caffe.adam(caffe, "BINARYPROTO")


def _solvers():
    _solver()
    shutil.copy("train.prototxt", "bad_net.prototxt")
    return [Path("solver.prototxt").read_bytes().replace(b"train.", b"bad_net.")]


@reader(_solvers, of_text(caffe_pb2.SolverParameter), caffe.CaffeError)
def solver(data):
    reports.describe(written("bad.prototxt", data))
    caffe.get_solver("bad.prototxt")


@reader(files("caffe/*/*.caffemodel"), of_binary(caffe_pb2.NetParameter), caffe.CaffeError)
def caffemodel(data):
    reports.describe(written("bad.caffemodel", data))
    caffe_layers.load(caffe, caffe_programs.DEPLOY, weights="bad.caffemodel")


def _fork_weights():
    """Blobs in each form that a fork writes, in today's layers and in the older ones."""
    shape = {"dim": [4]}
    blobs = [
        {"shape": shape, "data": [1] * 4},
        {"num": 1, "channels": 1, "height": 1, "width": 4, "double_data": [2] * 4},
    ]
    blobs += [{"shape": shape, "raw_data_type": code, "raw_data": bytes(32 >> code)} for code in range(3)]
    nets = ({form: [{"name": "y", "blobs": [blob]}]} for form in ("layer", "layers") for blob in blobs)
    return _serialized(OUTLINE.NetParameter(**net) for net in nets)


@functools.cache
def _scaling():
    return caffe_forks.load(caffe_forks.layer("Scale", "x"), caffe_forks.IMAGE)


@reader(_fork_weights, of_binary(OUTLINE.NetParameter), caffe.CaffeError)
def fork_caffemodel(data):
    _scaling().copy_from(written("bad.caffemodel", data))
    reports.describe("bad.caffemodel")


@reader(files("caffe/*/*.solverstate"), of_binary(caffe_pb2.SolverState), caffe.CaffeError)
def solverstate(data):
    shutil.copy(FIXTURES / "caffe" / "rtensor" / "adam_iter_3.caffemodel", ".")
    reports.describe(written("bad.solverstate", data))
    _solver().restore("bad.solverstate")


def _means():
    older = caffe_pb2.BlobProto(num=1, channels=1, height=1, width=1, data=[1])
    return _serialized([caffe.io.array_to_blobproto(np.ones((1, 2, 2, 3))), older])


@reader(_means, of_binary(caffe_pb2.BlobProto), caffe.CaffeError)
def binaryproto(data):
    reports.describe(written("bad.binaryproto", data))


def _three_batches(kind, settings):
    net = caffe_layers.load(caffe, caffe_layers.layer(kind, settings, "", "x z", "bad"))
    for _ in range(3):
        net.forward()


def _databases():
    """One page; and a branch over several, with records that have pages of their own."""
    for count, shape in [(3, (1, 2, 2)), (12, (1, 20, 30)), (2, (3, 40, 40))]:
        shutil.rmtree("db", ignore_errors=True)
        caffe_programs.write_database(caffe.io.array_to_datum(np.zeros(shape, "u1"), x) for x in range(count))
        yield Path("db/data.mdb").read_bytes()


@reader(lambda: list(_databases()), in_place, caffe.CaffeError)
def lmdb(data):
    Path("bad").mkdir(exist_ok=True)
    written("bad/data.mdb", data)
    list(_lmdb.read("bad", 5))
    _three_batches("Data", 'data_param { source: "bad" backend: LMDB batch_size: 2 }')


# HDF5


def _hdf5_data():
    for version, options in [("earliest", {}), ("earliest", {"compression": "gzip"}), ("latest", {"chunks": True})]:
        with h5py.File(raw := io.BytesIO(), "w", libver=version) as file:
            file.create_dataset("x", data=np.ones((4, 2, 3)), **options)
            file["labels/z"], file["z"] = np.arange(4), h5py.SoftLink("/labels/z")
        yield raw.getvalue()


@reader(lambda: list(_hdf5_data()), in_place, caffe.CaffeError)
def hdf5_data(data):
    written("list.txt", written("bad.h5", data).encode())
    _three_batches("HDF5Data", 'hdf5_data_param { source: "list.txt" batch_size: 3 }')


@reader(files("caffe/*/*.caffemodel.h5"), in_place, caffe.CaffeError)
def hdf5_caffemodel(data):
    reports.describe(written("bad.caffemodel.h5", data))
    _deployed().copy_from("bad.caffemodel.h5")


@functools.cache
def _deployed():
    return caffe_layers.load(caffe, caffe_programs.DEPLOY)


@reader(files("caffe/*/*.solverstate.h5"), in_place, caffe.CaffeError)
def hdf5_solverstate(data):
    reports.describe(written("bad.solverstate.h5", data))


def _dense_model():
    return tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=[3], kernel_initializer="ones", name="dense")])


def _keras_files():
    with tf.Graph().as_default():
        _dense_model().save("model.h5")
        _dense_model().save_weights("weights.h5")
    return [Path(name).read_bytes() for name in ("model.h5", "weights.h5")]


@reader(_keras_files, in_place, OSError, ValueError)
def hdf5_keras(data):
    inspection.describe(written("bad.h5", data))
    _dense_model().load_weights("bad.h5")


# Data sets


@reader(lambda: _packed(idx.idx_bytes(np.ones((2, 2, 3))), bytes), of_bytes, ValueError)
def idx_images(data):
    with open(written("bad", data), "rb") as file:
        mnist.extract_images(file)


def _bytes_or_words(data, random):
    return random.choice([of_bytes, of_words])(data, random)


@reader(lambda: [b'n,x,s\n1,2.5,a\n-3,,"b ""c""\nd"\n'], _bytes_or_words)
def csv(data):
    rows = tf.data.experimental.CsvDataset(written("bad.csv", data), [tf.int32, 0.0, ""], header=True)
    tf.Session().run(rows.reduce(0, lambda count, row: count + 1))


@reader(lambda: [b"a\t1\nb\t2\n"], _bytes_or_words)
def vocabulary(data):
    lines = tf.lookup.TextFileInitializer(written("bad", data), tf.string, 0, tf.int64, 1)
    tf.Session().run(tf.lookup.StaticHashTable(lines, -1).initializer)
