"""Models that one engine writes and the other runs and trains. From `tests/python`, with rtensor's Python:

PYTHONPATH=../.. python -m reference.models TF1_PYTHON [--record]

It proves both directions against the real TensorFlow 1.15, in a temporary folder. `--record` also renews the small
models in `fixtures/models`, which the tests read.
"""

import argparse
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).parents[1] / "fixtures" / "models"

FEED = {
    "x:0": np.sin(np.arange(3 * 16).reshape(3, 4, 4)).astype(np.float32),
    "labels:0": np.int32([0, 1, 1]),
}


def convolutional(tf, x, training):
    """Batch normalisation and dropout make conds, with gradients that read inside them."""
    features = tf.layers.conv2d(x[..., None], 2, 3, padding="same", use_bias=False)
    features = tf.nn.relu(tf.layers.batch_normalization(features, training=training))
    features = tf.layers.flatten(tf.layers.max_pooling2d(features, 2, 2))
    return tf.layers.dropout(tf.concat([tf.tanh(features), tf.sigmoid(features)], 1), 0.25, seed=3, training=training)


def recurrent(tf, x, training):
    cell = tf.nn.rnn_cell.BasicLSTMCell(3)
    outputs, state = tf.nn.dynamic_rnn(cell, x, sequence_length=[4, 2, 3], dtype=tf.float32)
    return tf.reduce_mean(outputs, 1) + state.c


def nested(tf, x, training):
    """A cond in a loop in a cond, and a resource variable."""
    scale, rows = tf.get_variable("scale", initializer=0.7, use_resource=True) * 1, tf.reduce_sum(x, 1)

    def turn(count, total):
        return count + 1, tf.cond(count < 1, lambda: tf.tanh(total * scale), lambda: total + scale)

    return tf.cond(
        x[0, 0, 1] > 0, lambda: tf.while_loop(lambda count, total: count < 3, turn, [0, rows])[1], lambda: rows
    )


MODELS = {"convolutional": convolutional, "recurrent": recurrent, "nested": nested}


def _build(tf, model):
    tf.set_random_seed(1)
    x, labels = tf.placeholder(tf.float32, [None, 4, 4], "x"), tf.placeholder(tf.int32, [None], "labels")
    features = MODELS[model](tf, x, tf.placeholder_with_default(False, [], "training"))
    logits = tf.identity(tf.layers.dense(features, 2), "logits")
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits), name="loss")
    averages = tf.train.ExponentialMovingAverage(0.5).apply(tf.trainable_variables()[-1:])
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss, tf.train.get_or_create_global_step())
    tf.add_to_collection("averages", averages)
    return x, logits, step


def _train(tf, prefix, make_step):
    """The logits after three steps from a checkpoint, in a new session, whose random numbers start afresh."""
    saver, step = make_step()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        saver.restore(session, prefix)
        for _ in range(3):
            session.run(step, dict(FEED, **{"training:0": True}))
        return session.run("logits:0", FEED)


def _new_step(tf):
    return tf.train.GradientDescentOptimizer(0.1, name="anew").minimize(
        tf.get_default_graph().as_graph_element("loss:0")
    )


def write(tf, model, folder):
    """Save a model in every format, beside what its writer computes from it."""
    prefix = str(folder / "model")
    folder.mkdir(parents=True)
    with tf.Graph().as_default() as graph, tf.Session() as session:
        x, logits, step = _build(tf, model)
        saver = tf.train.Saver()
        session.run(tf.global_variables_initializer())
        session.run(step, dict(FEED, **{"training:0": True}))
        saver.save(session, prefix, write_state=False)
        frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["logits"])
        tf.train.write_graph(frozen, str(folder), "frozen.pb", as_text=False)
        tf.train.write_graph(frozen, str(folder), "frozen.pbtxt")
        tf.saved_model.simple_save(session, str(folder / "saved_model"), {"x": x}, {"logits": logits})
        answers = {
            "logits": session.run(logits, FEED),
            "resumed": _train(tf, prefix, lambda: (saver, step)),
            "retrained": _train(tf, prefix, lambda: (saver, _new_step(tf))),
        }
    (folder / "answers.json").write_text(json.dumps({key: value.tolist() for key, value in answers.items()}) + "\n")


def _run_graph_def(tf, graph_def):
    [logits] = tf.import_graph_def(graph_def, {"x:0": tf.constant(FEED["x:0"])}, ["logits:0"])
    return tf.Session().run(logits)


def binary_graph(tf, folder):
    return "logits", _run_graph_def(tf, tf.GraphDef.FromString((folder / "frozen.pb").read_bytes()))


def text_graph(tf, folder):
    from google.protobuf import text_format

    return "logits", _run_graph_def(tf, text_format.Parse((folder / "frozen.pbtxt").read_text(), tf.GraphDef()))


def saved_model(tf, folder):
    session = tf.Session()
    signature = tf.saved_model.load(session, ["serve"], str(folder / "saved_model")).signature_def["serving_default"]
    return "logits", session.run(signature.outputs["logits"].name, {signature.inputs["x"].name: FEED["x:0"]})


def stored_step(tf, folder):
    saver = tf.train.import_meta_graph(str(folder / "model.meta"))
    return "resumed", _train(tf, str(folder / "model"), lambda: (saver, tf.get_collection(tf.GraphKeys.TRAIN_OP)))


def new_step(tf, folder):
    saver = tf.train.import_meta_graph(str(folder / "model.meta"))
    return "retrained", _train(tf, str(folder / "model"), lambda: (saver, _new_step(tf)))


#: Each way to read a model, with the file that it starts from.
READERS = {
    binary_graph: "frozen.pb",
    text_graph: "frozen.pbtxt",
    saved_model: "saved_model",
    stored_step: "model.meta",
    new_step: "model.meta",
}

#: rtensor refuses the gradient frames of a loop, and TensorFlow cannot differentiate a While that it imported.
IMPOSSIBLE = {
    ("tensorflow", "recurrent", stored_step),
    ("tensorflow", "nested", stored_step),
    ("rtensor", "recurrent", new_step),
    ("rtensor", "nested", new_step),
}


def read(tf, folder, reader):
    """Require of one way to read a model that it gives its writer's answer."""
    with tf.Graph().as_default():
        key, found = reader(tf, folder)
    np.testing.assert_allclose(found, json.loads((folder / "answers.json").read_text())[key], rtol=1e-4, atol=1e-5)


def _side(engine, other, folder):
    """Write this engine's models, and read the other's."""
    tf = importlib.import_module(engine)
    for model in MODELS:
        if not (folder / engine / model).exists():
            write(tf, model, folder / engine / model)
        for reader in READERS if (folder / other).exists() else ():
            if (other, model, reader) not in IMPOSSIBLE:
                read(tf, folder / other / model, reader)
                print(f"{engine} reads the {model} model of {other}: {reader.__name__}")


def _record(folder):
    """The SavedModels and text graphs are large, so one of each engine's is kept."""
    shutil.rmtree(folder / "rtensor" / "nested")
    for model in [*folder.glob("*/recurrent"), *folder.glob("*/nested")]:
        shutil.rmtree(model / "saved_model")
        (model / "frozen.pbtxt").unlink()
    shutil.rmtree(RECORDED, ignore_errors=True)
    shutil.copytree(folder, RECORDED)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tf1_python")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        _side("rtensor", "tensorflow", Path(name))
        subprocess.run([options.tf1_python, "-B", "-W", "ignore", "-m", "reference.models", "--in", name], check=True)
        _side("rtensor", "tensorflow", Path(name))
        if options.record:
            _record(Path(name))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in"]:
        _side("tensorflow", "rtensor", Path(sys.argv[2]))
    else:
        main()
