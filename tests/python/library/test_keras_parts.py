"""Keras's utilities, the callbacks that cannot be recorded, and what comes from the extra packages."""

import hashlib
import http.server
import importlib.util
import io
import itertools
import json
import os
import tarfile
import threading
import types
import urllib.parse

import h5py
import numpy as np
import pytest

import rtensor as tf
from rtensor.keras._extras import borrowed
from rtensor.keras.callbacks.callback import CallbackList
from rtensor.keras.optimizers import legacy
from support.platforms import needs

keras, utils = tf.keras, tf.keras.utils


@pytest.fixture
def server(monkeypatch):
    """It serves `files`, and keeps the requests in `seen`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            made.seen.append(self.path)
            body, stated = made.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(stated))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            made.seen.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.files, made.seen, made.url = {}, [], f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


def archive(name):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        (member := tarfile.TarInfo(name)).size = 2
        tar.addfile(member, io.BytesIO(b"hi"))
    return buffer.getvalue(), len(buffer.getvalue())


def test_get_file_downloads_once_and_unpacks(server, tmp_path):
    server.files["/a"] = body, _ = archive("data/text")
    options = {"untar": True, "cache_dir": tmp_path, "file_hash": hashlib.sha256(body).hexdigest()}
    paths = {utils.get_file("data", f"{server.url}/a", **options) for _ in range(2)}
    assert (paths, server.seen) == ({str(tmp_path / "datasets" / "data")}, ["/a"])
    assert (tmp_path / "datasets" / "data" / "text").read_text() == "hi"


@pytest.mark.parametrize(("file", "options", "error", "left"), [
    ((b"abc", 9), {}, OSError, []),
    ((b"abc", 3), {"md5_hash": "0" * 32}, ValueError, []),
    (archive("../outside"), {"extract": True}, tarfile.TarError, ["a"]),
])  # fmt: skip
def test_get_file_keeps_nothing_unsound(server, tmp_path, file, options, error, left):
    server.files["/a"] = file
    with pytest.raises(error):
        utils.get_file("a", f"{server.url}/a", cache_dir=tmp_path, **options)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == left


def test_remote_monitor(server):
    for as_json in True, False:
        keras.callbacks.RemoteMonitor(server.url, send_as_json=as_json).on_epoch_end(1, {"loss": np.float32(0.5)})
    body, form = server.seen
    assert json.loads(body) == json.loads(urllib.parse.parse_qs(form)["data"][0]) == {"epoch": 1, "loss": 0.5}


def test_only_callbacks_with_work_to_do_are_called_for_batches():
    class Counting(keras.callbacks.ModelCheckpoint):
        def on_batch_end(self, batch, logs=None):
            seen.append(batch)

    module, seen = keras.callbacks, []
    idle = [module.History(), module.EarlyStopping(), module.ModelCheckpoint("m"), module.TensorBoard()]
    assert CallbackList(idle).batch_hooks("train", "end") == []
    busy = [Counting("m"), module.LambdaCallback(on_batch_end=lambda batch, logs: seen.append(-batch))]
    CallbackList(idle + busy).on_train_batch_end(3)
    assert seen == [3, -3]


def test_tensorboard_writes_embeddings(tmp_path):
    model = keras.Sequential([keras.layers.Embedding(3, 2, input_length=1, name="words"), keras.layers.Flatten()])
    model.compile("sgd", "mse")
    ids = np.arange(3)[:, None]
    board = keras.callbacks.TensorBoard(tmp_path, batch_size=2, embeddings_freq=1, embeddings_data=ids)
    model.fit(ids, np.ones((3, 2)), verbose=0, callbacks=[board])
    stored = tf.train.load_variable(str(tmp_path / "keras_embedding.ckpt-0"), "words_embedding")
    np.testing.assert_array_equal(stored, model.get_weights()[0])
    assert "words_embedding:0" in (tmp_path / "projector_config.pbtxt").read_text()


class Epochs(utils.Sequence):
    epoch = 0

    def __len__(self):
        return 3

    def __getitem__(self, index):
        return self.epoch, index, os.getpid()

    def on_epoch_end(self):
        self.epoch += 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("processes", [False, pytest.param(True, marks=needs("fork"))])
def test_an_ordered_enqueuer_keeps_epochs_apart(processes):
    enqueuer = utils.OrderedEnqueuer(sequence := Epochs(), processes)
    enqueuer.start(workers=2)
    batches = list(itertools.islice(enqueuer.get(), 6))
    enqueuer.stop()
    assert [batch[:2] for batch in batches] == list(itertools.product(range(2), range(3)))
    assert (sequence.epoch, enqueuer.is_running(), batches[0][2] != os.getpid()) == (2, False, processes)


def test_a_generator_enqueuer_ends_or_raises():
    enqueuer = utils.GeneratorEnqueuer(x for x in range(30))
    enqueuer.start(workers=3, max_queue_size=4)
    assert list(enqueuer.get()) == list(range(30))
    enqueuer.stop()
    (enqueuer := utils.GeneratorEnqueuer(1 / x for x in (1, 0))).start()
    with pytest.raises(ZeroDivisionError):
        list(enqueuer.get())
    assert not enqueuer.is_running()


def test_an_hdf5_matrix(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["x"] = np.arange(10).reshape(5, 2)
    matrix = utils.HDF5Matrix(tmp_path / "data.h5", "x", 1, 4, normalizer=lambda x: x / 2)
    assert (matrix.shape, matrix.dtype, matrix[-1].tolist()) == ((3, 2), np.float64, [3, 3.5])
    assert (matrix[1:][:, 0].tolist(), matrix[[2, 0, 2]][:, 0].tolist()) == ([2, 3], [3, 1, 3])
    with pytest.raises(IndexError):
        matrix[[3]]


def test_keras_2_clips_the_norm_of_all_gradients_together():
    weights = [keras.backend.variable(0.0), keras.backend.variable(0.0)]
    step = legacy.SGD(1.0, 0.0, 0.5, clipnorm=1.0).get_updates(3 * weights[0] + 4 * weights[1], weights)
    for _ in range(2):
        keras.backend.get_session().run(step)
    np.testing.assert_allclose(keras.backend.batch_get_value(weights), np.array([-0.6, -0.8]) * (1 + 1 / 1.5), 1e-6)


def test_in_keras_2_momentum_moves_all_rows():
    table, row, optimizer = keras.backend.variable([0.0, 0.0]), tf.placeholder(tf.int32, [1]), legacy.SGD(1.0)
    step = optimizer.get_updates(tf.gather(table, row), [table])
    optimizer.momentum = 0.5
    for number in 0, 1:
        keras.backend.get_session().run(step, {row: [number]})
    assert keras.backend.get_value(table).tolist() == [-1.5, -1]


def test_the_schedules_of_experimental_are_those_of_train(session):
    made = keras.experimental.CosineDecayRestarts(0.1, 3, 1.5, 0.5, 0.1), keras.experimental.LinearCosineDecay(0.1, 9)
    plain = tf.train.cosine_decay_restarts(0.1, 5, 3, 1.5, 0.5, 0.1), tf.train.linear_cosine_decay(0.1, 5, 9)
    again = [keras.optimizers.schedules.deserialize(keras.optimizers.schedules.serialize(x)) for x in made]
    assert session.run([schedule(5) for schedule in again]) == session.run(list(plain))


def test_a_model_is_split_among_devices(monkeypatch):
    model, x = keras.Sequential([keras.layers.Dense(2, input_dim=1)]), np.arange(5)[:, None]
    with pytest.raises(ValueError, match="needs two GPUs"):
        utils.multi_gpu_model(model, 2)
    devices = [types.SimpleNamespace(name=f"/device:GPU:{number}") for number in range(2)]
    monkeypatch.setattr(tf.Session, "list_devices", lambda session: devices)
    np.testing.assert_allclose(utils.multi_gpu_model(model, 2).predict(x), model.predict(x), 1e-6)


def test_nadam_takes_the_state_of_keras_2():
    weight, optimizer = keras.backend.variable([1.0]), keras.optimizers.Nadam()
    step = optimizer.get_updates(weight * weight, [weight])
    for _ in range(3):
        keras.backend.get_session().run(step)
    count, product, *moments = optimizer.get_weights()
    optimizer.set_weights([count, 0, *moments])
    optimizer.set_weights([count, *moments])
    assert optimizer.get_weights()[1] == pytest.approx(product, 1e-5)


def test_a_plot_shows_inner_models():
    inner = keras.Sequential([keras.layers.Dense(3, input_dim=2, name="first")], name="inner")
    x = keras.Input([2], name="x")
    model = keras.Model(x, keras.layers.Concatenate(name="both")([inner(x), x]))
    text = utils.model_to_dot(model, show_shapes=True).to_string()
    assert ("inner: Sequential|{input:|output:}|{{(?, 2)}|{(?, 3)}}" in text, text.count("->")) == (True, 3)
    text = utils.model_to_dot(model, expand_nested=True).to_string()
    assert ("first: Dense" in text, "inner: Sequential" in text, text.count("->")) == (True, False, 4)


def test_a_model_whose_first_call_failed_can_be_tried_again():
    class Scaling(keras.Model):
        def call(self, inputs):
            return inputs * self.factor

    model = Scaling()
    with pytest.raises(AttributeError, match="factor"):
        model.predict(np.ones((1, 1)))
    model.factor = 3
    assert model.predict(np.ones((1, 1))).tolist() == [[3]]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_callback_sets_up_the_generator_before_it_is_read(workers):
    batch = []
    model = keras.Sequential([keras.layers.Dense(1, kernel_initializer="zeros", input_shape=(1,))])
    model.compile("sgd", "mse")
    fill = keras.callbacks.LambdaCallback(on_train_begin=lambda logs: batch.extend([np.ones((2, 1)), np.full(2, 3)]))
    batches = iter(lambda: tuple(batch), None)
    history = model.fit_generator(batches, 1, callbacks=[fill], workers=workers, verbose=0)
    assert history.history["loss"] == [9]


@pytest.mark.filterwarnings("ignore:.*scipy.ndimage:DeprecationWarning")
def test_generators_of_the_extra_packages_train_a_model(monkeypatch):
    images = keras.preprocessing.image.ImageDataGenerator(rescale=0.5, horizontal_flip=True, zoom_range=0.01)
    batches = images.flow(np.ones((5, 3, 3, 1)), np.ones(5), batch_size=2)
    model = keras.Sequential([keras.layers.Flatten(input_shape=(3, 3, 1)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit_generator(batches, verbose=0)
    assert (keras.backend.get_value(model.optimizer.iterations), batches[0][0].max()) == (3, 0.5)
    windows = keras.preprocessing.sequence.TimeseriesGenerator(np.arange(4), np.arange(4), 2)
    assert [[part.tolist() for part in batch] for batch in windows] == [[[[0, 1], [1, 2]], [2, 3]]]
    monkeypatch.setattr("rtensor.keras.backend._settings._Settings.image_data_format", "channels_first")
    assert keras.preprocessing.image.img_to_array(np.zeros((4, 5, 3))).shape == (3, 4, 5)


def test_a_name_of_a_missing_package_fails_only_when_called(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    tokenizer = borrowed("keras_preprocessing.text", "Tokenizer")
    with pytest.raises(ImportError, match=r"Tokenizer needs .*pip install keras_preprocessing"):
        tokenizer(10)


def test_an_application():
    model = keras.applications.MobileNet((32, 32, 3), alpha=0.25, weights=None, include_top=False)
    assert (model.count_params(), model.output_shape) == (218_544, (None, 1, 1, 256))
    assert keras.applications.mobilenet.preprocess_input(np.float32([[[[0, 255, 127.5]]]])).tolist() == [[[[-1, 1, 0]]]]


def test_estimators_for_scikit_learn():
    def build(units, loss):
        model = keras.Sequential(
            [keras.layers.Dense(units, "softmax" if units > 1 else None, kernel_initializer="zeros")]
        )
        model.compile(keras.optimizers.SGD(0.5), loss, ["acc"])
        return model

    module, x = keras.wrappers.scikit_learn, np.float32([[-1], [1]])
    classifier = module.KerasClassifier(build, units=2, loss="categorical_crossentropy", verbose=0)
    classifier.set_params(epochs=2).fit(x, ["no", "yes"])
    assert (classifier.predict(-x).tolist(), classifier.score(x, ["no", "no"])) == (["yes", "no"], 0.5)
    (regressor := module.KerasRegressor(build, units=1, loss="mse", verbose=0)).fit(x, np.float32([1, 3]))
    assert (regressor.predict(x).tolist(), regressor.score(x, np.float32([1, 5]))) == ([1, 3], -2)
    with pytest.raises(ValueError, match="depth is not a legal parameter"):
        module.KerasRegressor(build, depth=3)
