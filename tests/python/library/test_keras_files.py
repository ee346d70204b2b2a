"""Keras's files: those that TensorFlow 1.15 and Keras 2.2.4 wrote, our own, and damaged ones."""

import io
import json

import h5py
import numpy as np
import pytest

import rtensor as tf
from reference.harness import floats
from reference.keras_files import DATA, FIXTURES, functional, observe, recurrent, sequential

keras, layers = tf.keras, tf.keras.layers
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
THEIRS = FIXTURES / "tensorflow-1.15"
X = np.float32([[1, 2]])


def dense(*sizes, **options):
    stack = [layers.Dense(size, name=f"d{number}", **options) for number, size in enumerate(sizes)]
    return keras.Sequential([layers.InputLayer([2]), *stack])


def assert_same_weights(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.fixture
def path(tmp_path):
    dense(3, 1).save(tmp_path / "model.h5")
    return tmp_path / "model.h5"


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".h5")])
def test_a_stored_model_predicts_and_trains_on(name):
    np.testing.assert_allclose(observe(keras, FIXTURES / name), EXPECTED[name], atol=2e-5)


def test_it_does_so_eagerly(eager):
    name = "keras-2.2.4/sequential.h5"
    np.testing.assert_allclose(observe(keras, FIXTURES / name), EXPECTED[name], atol=2e-5)


def layout(path):
    """The types of each object's attributes, and the shape of each dataset."""
    found = []

    def note(name, item):
        kinds = sorted(
            (key, item.attrs.get_id(key).get_type().get_class()) for key in item.attrs if len(item.attrs[key])
        )
        found.append((name.count("/"), kinds, getattr(item, "shape", ())))

    with h5py.File(path, "r") as file:
        note("", file)
        file.visititems(note)
    return sorted(found)


@pytest.mark.parametrize("name", DATA)
def test_a_model_is_written_as_tensorflow_writes_it(tmp_path, name):
    keras.models.load_model(THEIRS / f"{name}.h5").save(ours := tmp_path / f"{name}.h5")
    assert layout(ours) == layout(THEIRS / f"{name}.h5")
    np.testing.assert_allclose(observe(keras, ours), EXPECTED[f"{THEIRS.name}/{name}.h5"], atol=2e-5)


def test_weights_go_between_cudnn_and_the_plain_layers(tmp_path):
    plain, cudnn = recurrent(keras, cudnn=False), recurrent(keras, cudnn=True)
    plain.load_weights(THEIRS / "cudnn.h5")
    plain.save_weights(tmp_path / "plain.h5")
    cudnn.load_weights(tmp_path / "plain.h5")
    for model in plain, cudnn:
        np.testing.assert_allclose(model.predict(floats(2, 2, 3)), EXPECTED["cudnn"], atol=1e-6)


def test_kernels_of_theano_are_flipped(tmp_path):
    model = sequential(keras)
    model.save_weights(tmp_path / "w.h5")
    kernel = model.get_weights()[0]
    with h5py.File(tmp_path / "w.h5", "a") as file:
        file.attrs["backend"] = "theano"
    model.load_weights(tmp_path / "w.h5")
    np.testing.assert_array_equal(model.get_weights()[0], kernel[::-1, ::-1])
    keras.utils.convert_all_kernels_in_model(model)
    np.testing.assert_array_equal(model.get_weights()[0], kernel)


def test_weights_of_keras_1(tmp_path):
    """It kept three weights for each gate, in the order input, cell, forget, output."""
    kernel, gates = floats(2, 1, 1, 1), [np.full(shape, n) for n in range(4) for shape in ((1, 1), (1, 1), (1,))]
    with h5py.File(tmp_path / "w.h5", "w") as file:
        file.attrs["layer_names"] = np.bytes_(["conv", "lstm"])
        for name, values in ("conv", [kernel, [0]]), ("lstm", gates):
            group = file.create_group(name)
            group.update({f"w{n}": value for n, value in enumerate(values)})
            group.attrs["weight_names"] = np.bytes_([f"w{n}" for n in range(len(values))])
    model = keras.Sequential([layers.Conv1D(1, 2, input_shape=(3, 1)), layers.LSTM(1)])
    model.load_weights(tmp_path / "w.h5")
    assert_same_weights(model.get_weights(), [kernel[:, 0], [0], [[0, 2, 1, 3]], [[0, 2, 1, 3]], [0, 2, 1, 3]])


def test_by_name_leaves_other_layers_alone(path):
    model = keras.Sequential([layers.Dense(3, name="d0", input_dim=2), layers.Dense(5, name="new")])
    before = model.get_weights()
    model.load_weights(path, by_name=True)
    assert_same_weights(model.get_weights(), keras.models.load_model(path).get_weights()[:2] + before[2:])


def test_weights_reach_an_inner_model_that_was_frozen_in_part(tmp_path):
    model = keras.Sequential([inner := dense(2, 2)])
    before = model.get_weights()
    model.save_weights(tmp_path / "w.h5")
    inner.layers[0].trainable = False
    model.load_weights(tmp_path / "w.h5")
    assert_same_weights(model.get_weights(), before)


def test_a_metric_as_tensorflow_2_stores_it():
    metric = keras.metrics.get({"class_name": "MeanMetricWrapper", "config": {"name": "error", "fn": "mae"}})
    assert (metric.name, keras.backend.get_value(metric(X, 3 * X))) == ("error", 3)


def test_skip_mismatch_takes_what_fits(path, caplog):
    before = (model := dense(4, 1, bias_initializer="ones")).get_weights()
    model.load_weights(path, by_name=True, skip_mismatch=True)
    assert_same_weights(model.get_weights(), [*before[:3], [0]])
    assert caplog.text.count("That is skipped") == 3


def test_reshape_takes_a_dense_kernel_for_a_convolution(tmp_path):
    source = keras.Sequential([keras.layers.Dense(2, input_shape=(3,))])
    source.save_weights(path := tmp_path / "dense.h5")
    model = keras.Sequential([keras.layers.Conv1D(2, 1, input_shape=(None, 3))])
    with pytest.raises(ValueError, match="does not fit"):
        model.load_weights(path)
    model.load_weights(path, reshape=True)
    kernel, bias = source.get_weights()
    assert_same_weights(model.get_weights(), [kernel[None], bias])


def test_a_file_is_kept_if_the_user_says_so(path, monkeypatch):
    before, answers = path.read_bytes(), iter(["what?", "n", "N"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    dense(2).save(path, overwrite=False)
    dense(2).save_weights(path, overwrite=False)
    assert path.read_bytes() == before


def test_names_too_long_for_one_attribute_and_files_in_memory():
    def build():
        return keras.Sequential([layers.Dense(2, name=letter * 40_000, input_dim=2) for letter in "ab"])

    (model := build()).save(buffer := io.BytesIO())
    with h5py.File(buffer, "r") as file:
        assert "layer_names1" in file["model_weights"].attrs
        assert_same_weights(keras.models.load_model(file).get_weights(), model.get_weights())


def test_custom_objects_and_objects_in_compile(tmp_path):
    def halved(y_true, y_pred):
        return keras.losses.mae(y_true, y_pred) / 2

    model, rate = dense(1, activation="sigmoid"), keras.optimizers.schedules.InverseTimeDecay(0.1, 1, 1.0)
    model.compile(keras.optimizers.SGD(rate, 0.5), keras.losses.Huber(0.1), [halved, keras.metrics.Recall(0.2)])
    model.train_on_batch(X, [1])
    model.save(tmp_path / "m.h5")
    with pytest.raises(ValueError, match=r"m\.h5.*halved"):
        keras.models.load_model(tmp_path / "m.h5")
    again = keras.models.load_model(tmp_path / "m.h5", {"halved": halved})
    assert again.train_on_batch(X, [1]) == model.train_on_batch(X, [1])
    assert_same_weights(again.get_weights(), model.get_weights())


@pytest.mark.parametrize(("sizes", "complaint"), [
    ((3, 2), r"model\.h5: Layer d1 does not fit the weights of d1: .* \(3, 2\), but the stored one is \(3, 1\)"),
    ((3,), r"model\.h5: .* containing 2 layers into a model with 1 layers.* d1"),
])  # fmt: skip
def test_weights_that_do_not_fit_change_nothing(path, sizes, complaint):
    before = (model := dense(*sizes)).get_weights()
    with pytest.raises(ValueError, match=complaint):
        model.load_weights(path)
    assert_same_weights(model.get_weights(), before)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full(*arguments, **options):
        raise OSError("No space left")

    before = path.read_bytes()
    monkeypatch.setattr(h5py.Group, "create_dataset", full)
    with pytest.raises(OSError, match=r"model\.h5: No space"):
        dense(2).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_cut_or_missing_file_is_named(path):
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(OSError, match=r"Cannot read .*model\.h5"):
        keras.models.load_model(path)
    with pytest.raises(FileNotFoundError, match=r"absent\.h5"):
        dense(1).load_weights(path.with_name("absent.h5"))


def with_layer(path, entry):
    with h5py.File(path, "a") as file:
        config = json.loads(file.attrs["model_config"])
        config["config"]["layers"].append(entry)
        file.attrs["model_config"] = json.dumps(config)


@pytest.mark.parametrize(("kind", "config", "complaint"), [
    ("Mine", {}, "Unknown layer: Mine"),
    ("os.system", {"command": "true"}, "Unknown layer: os.system"),
    ("Activation", {"activation": "eval"}, "Unknown activation"),
    ("Lambda", {"function": "getcwd", "function_type": "function", "module": "os"}, "custom_objects"),
    ("TensorFlowOpLayer", {"node_def": {"code": "1"}}, "node_def is damaged"),
    ("TensorFlowOpLayer", {"node_def": {"name": "op", "op": "ReadFile"}}, "ReadFile, which has effects"),
    ("TensorFlowOpLayer", {"node_def": {"name": "op", "op": "PyFunc"}}, "PyFunc, which has effects"),
])  # fmt: skip
def test_a_file_names_no_code(path, kind, config, complaint):
    with_layer(path, {"class_name": kind, "config": {"name": "odd", **config}})
    with pytest.raises(ValueError, match=rf"model\.h5: .*odd.*{complaint}"):
        keras.models.load_model(path)


@pytest.mark.parametrize("units", [-1, 10**12])
def test_a_model_that_fails_to_load_leaves_no_variables(path, units):
    with_layer(path, {"class_name": "Dense", "config": {"name": "odd", "units": units}})
    before = tf.global_variables()
    with pytest.raises(ValueError, match=r"model\.h5: .*odd"):
        keras.models.load_model(path)
    assert tf.global_variables() == tf.trainable_variables() == before
    assert dense(1, kernel_initializer="ones").predict(X) == 3


@pytest.mark.parametrize(("replace", "complaint"), [
    (lambda group, other: group.__setitem__("kernel:0", h5py.ExternalLink(other, "x")), "is a link"),
    (lambda group, other: group.create_dataset("kernel:0", (2, 3), "f4", external=[(other, 0, 24)]), "other files"),
    (lambda group, other: group.create_dataset("kernel:0", (10**6, 10**6), "f4", chunks=(9, 9)), "too large"),
    (lambda group, other: group.create_dataset("kernel:0", data="text"), "no array of numbers"),
    (lambda group, other: None, "is missing"),
])  # fmt: skip
def test_a_weight_must_lie_in_the_file(path, replace, complaint):
    with h5py.File(other := str(path.with_name("other.h5")), "w") as file:
        file["x"] = np.ones((2, 3), np.float32)
    with h5py.File(path, "a") as file:
        del file["model_weights/d0/d0/kernel:0"]
        replace(file["model_weights/d0/d0"], other)
    with pytest.raises(OSError, match=rf"model\.h5: .*d0/kernel.*{complaint}"):
        keras.models.load_model(path)


@pytest.mark.parametrize("name", ["exported", "saved"])
def test_saved_models_of_tensorflow(name):
    assert keras.models.load_model(THEIRS / name).predict(X).tolist() == [[9]]


def served(folder, signature=None, **feeds):
    with tf.Graph().as_default():
        return tf.contrib.predictor.from_saved_model(str(folder), signature)(feeds)


def test_an_export_is_served_and_loaded(tmp_path):
    model, (x, y) = functional(keras), DATA["functional"]
    model.train_on_batch(x, y)
    tf.contrib.saved_model.save_keras_model(model, folder := tmp_path / "export")
    outputs = served(folder, **dict(zip(model.input_names, x, strict=True)))
    for found in [outputs["inner"], outputs["odd"]], keras.experimental.load_from_saved_model(folder).predict(x):
        np.testing.assert_allclose(np.hstack(found), np.hstack(model.predict(x)), atol=1e-6)
    with pytest.raises(AssertionError, match="isn't empty"):
        keras.experimental.export_saved_model(model, folder)


@pytest.mark.parametrize("is_eager", [False, True])
def test_the_format_tf_keeps_the_optimizer(request, tmp_path, is_eager):
    if is_eager:
        request.getfixturevalue("eager")
    model = dense(2, 1)
    model.compile(keras.optimizers.Adam(0.1), "mse")
    model.train_on_batch(X, [5])
    model.save(tmp_path / "saved", save_format="tf")
    np.testing.assert_allclose(served(tmp_path / "saved", **{model.input_names[0]: X})["d1"], model.predict(X), 1e-6)
    again = keras.models.load_model(tmp_path / "saved")
    for each in model, again:
        each.train_on_batch(X, [-5])
    assert_same_weights(again.get_weights(), model.get_weights())


@pytest.mark.parametrize("is_eager", [False, True])
def test_a_subclassed_model_is_exported_for_serving(request, tmp_path, is_eager):
    if is_eager:
        request.getfixturevalue("eager")

    class Doubled(keras.Model):
        def __init__(self):
            super().__init__()
            self.rnn, self.norm, self.dropout = layers.GRU(3), layers.BatchNormalization(), layers.Dropout(0.5)

        def call(self, inputs, training=None):
            return 2 * self.dropout(self.norm(self.rnn(inputs[..., None])), training=training)

    expected = (model := Doubled()).predict(X)
    with pytest.raises(NotImplementedError, match="subclassed"):
        model.save(tmp_path / "m.h5")
    keras.experimental.export_saved_model(model, tmp_path / "export", serving_only=True)
    np.testing.assert_allclose(served(tmp_path / "export", input_1=X)["output_1"], expected, 1e-6)


@pytest.mark.parametrize("is_eager", [False, True])
def test_signatures_take_the_place_of_the_prediction(request, tmp_path, is_eager):
    if is_eager:
        request.getfixturevalue("eager")
    model, offset = dense(1, kernel_initializer="ones"), keras.backend.variable(10.0)
    model.add(layers.Dropout(0.9))
    keras.backend.set_value(offset, 20)
    shifted = tf.function(lambda rows: {"y": model(rows) + offset}, [tf.TensorSpec([None, 2])])
    doubled = tf.function(lambda x: 2 * model(x)).get_concrete_function(tf.TensorSpec([None, 2], name="named"))
    model.save(tmp_path / "saved", save_format="tf", signatures={"serving_default": shifted, "doubled": doubled})
    assert served(tmp_path / "saved", rows=X)["y"] == 23
    assert served(tmp_path / "saved", "doubled", named=X)["output_0"] == 6
    with pytest.raises(ValueError, match="serving_default must be a concrete function"):
        model.save(tmp_path / "other", save_format="tf", signatures=tf.function(model))
