"""Keras's models, in what the recorded rules leave out: errors, unusual data, and where rtensor differs."""

import gc
import json
import re
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import rtensor as tf
from reference.harness import floats

keras, layers = tf.keras, tf.keras.layers
X, Y = floats(10, 3), floats(10, 2, seed=1)


@pytest.fixture(params=["graph", "eager"])
def _either_mode(request):
    if request.param == "eager":
        request.getfixturevalue("eager")


either_mode = pytest.mark.usefixtures("_either_mode")


def linear(**options):
    model = keras.Sequential([layers.Dense(2, kernel_initializer="ones", name="last", **options)])
    model.compile(keras.optimizers.SGD(0.0), "mse")
    return model


def sums(x):
    return np.repeat(np.sum(x, -1, keepdims=True), 2, -1)


@either_mode
@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, scipy.sparse.coo_matrix, lambda x: [x], lambda x: {"last_input": x}]
)
def test_forms_of_data(form):
    np.testing.assert_allclose(linear(input_dim=3).predict(form(X), 4), sums(X), atol=1e-6)


@either_mode
def test_a_last_batch_may_be_smaller_than_the_input_declares():
    found = []
    for size in (4, None):
        model = linear(batch_input_shape=(size, 3))
        model.compile(keras.optimizers.SGD(0.1, 0.9), "mse")
        model.fit(X, Y, 4, epochs=2, verbose=0, shuffle=False)
        found.append(model.get_weights()[0])
    np.testing.assert_allclose(*found, atol=1e-6)


@either_mode
def test_a_sparse_input():
    inputs = keras.Input((3,), sparse=True)
    model = keras.Model(inputs, layers.Dense(2, kernel_initializer="ones")(inputs))
    model.compile(keras.optimizers.SGD(0.0), "mse")
    [loss] = model.fit(scipy.sparse.csr_matrix(X), Y, 4, verbose=0).history["loss"]
    assert loss == pytest.approx(np.mean((sums(X) - Y) ** 2), 1e-5)


def test_an_iterator_goes_on_where_it_was():
    iterator = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices(X).batch(2))
    model = linear(input_dim=3)
    model.predict(iterator, steps=2)
    np.testing.assert_allclose(model.predict(iterator, steps=1), sums(X[4:6]), atol=1e-6)


@either_mode
def test_the_length_of_a_dataset(capsys):
    model, batches = linear(input_dim=3), tf.data.Dataset.from_tensor_slices((X, Y)).batch(4)
    model.fit(batches, epochs=2, verbose=2, validation_data=batches.filter(lambda x, y: True))
    assert re.findall(r"Train.*|\d/\d -", capsys.readouterr().out) == [
        "Train on 3 steps, validate on unknown steps", "3/3 -", "3/3 -",
    ]  # fmt: skip
    with pytest.raises(ValueError, match="steps_per_epoch"):
        model.fit(batches.repeat())


@either_mode
def test_a_model_without_declared_inputs_takes_other_lengths():
    model = linear()
    for length in (2, 5, 3):
        batch = floats(4, length, 3)
        np.testing.assert_allclose(model.predict(batch), sums(batch), atol=1e-6)
        assert model.test_on_batch(batch, sums(batch)) == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="layer last"):
        model.predict(floats(4, 2, 7))


@either_mode
def test_python_may_branch_on_training():
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.parts = (layers.Dense(2, kernel_initializer="ones"),)

        def call(self, inputs, training=False):
            return self.parts[0](inputs) * (2.0 if training else 1.0)

    model = Net()
    model.compile(keras.optimizers.SGD(0.0), "mae")
    assert model.train_on_batch(X, 2 * sums(X)) == pytest.approx(0, abs=1e-6)
    assert model.test_on_batch(X, sums(X)) == pytest.approx(0, abs=1e-6)
    assert len(model.trainable_weights) == 2


@either_mode
def test_a_layer_may_branch_on_the_learning_phase():
    class Penalized(layers.Layer):
        def call(self, inputs):
            if keras.backend.learning_phase():
                self.add_loss(tf.constant(2.0))
                return inputs + 1
            return inputs

    model = keras.Sequential([Penalized(input_shape=(2,))])
    model.compile("sgd", "mae")
    assert [model.train_on_batch(Y, Y), model.test_on_batch(Y, Y)] == pytest.approx([3, 0])
    in_training = keras.backend.function([model.input, keras.backend.symbolic_learning_phase()], model.output)
    np.testing.assert_allclose(in_training([Y, 1]), Y + 1)


@either_mode
def test_the_phase_reaches_into_a_function():
    class Flag(layers.Layer):
        @tf.function
        def call(self, inputs):
            return keras.backend.in_train_phase(lambda: tf.ones_like(inputs), lambda: tf.zeros_like(inputs))

    model = keras.Sequential([Flag(input_shape=(2,))])
    model.compile("sgd", "mae")
    assert [model.test_on_batch(Y, 0 * Y), model.train_on_batch(Y, 0 * Y), model.test_on_batch(Y, 0 * Y)] == [0, 1, 0]


@pytest.mark.usefixtures("eager")
def test_a_model_that_needs_values_runs_eagerly():
    class Net(keras.Model):
        def call(self, inputs):
            return inputs if inputs[0, 0] > 0 else -inputs

    np.testing.assert_array_equal(Net().predict(X, 1), X * np.sign(X[:, :1]))


@either_mode
def test_the_loss_of_an_inner_model_counts_once():
    class Penalized(layers.Layer):
        def call(self, inputs):
            self.add_loss(tf.reduce_mean(inputs))
            return inputs

    inputs = keras.Input((2,))
    model = keras.Model(inputs, keras.Sequential([Penalized(input_shape=(2,))])(inputs))
    model.compile("sgd", "mse")
    assert model.evaluate(Y, Y, verbose=0) == pytest.approx(Y.mean())


@either_mode
def test_first_weights_and_predictions_from_threads():
    model = linear(input_dim=3, weights=[np.full((3, 2), 2.0), np.zeros(2)])
    model.predict(X)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda row: model.predict(row[None])[0], X))
    np.testing.assert_allclose(found, 2 * sums(X), atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X[:, :2]}, r"expected last_input to have shape \(None, 3\), but got an array with shape \(10, 2\)"),
        ({"x": [X, X]}, r"expected 1 arrays, for \['last_input'\], but got 2"),
        ({"y": X}, r"shape \(10, 3\) was passed for the output last of shape \(None, 2\)"),
        ({"sample_weight": Y}, r"targets of last have shape \(10, 2\), so `sample_weight` must have shape \(10,\)"),
        ({"class_weight": {0: 1}}, r"lacks the classes \[1\]"),
        ({"x": X[:0], "y": Y[:0]}, "no data"),
        ({"validation_split": 1.5}, "between 0 and 1"),
        ({"batch_size": 0}, "at least 1"),
    ],
)
def test_bad_data_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        linear(input_dim=3).fit(**{"x": X, "y": Y, "verbose": 0, **arguments})


def test_what_fit_prints(capsys):
    linear(input_dim=3).fit(X, sums(X) + 1, epochs=2, verbose=2, validation_split=0.2)
    lines = re.sub(r"- \d+s", "- 0s", capsys.readouterr().out).splitlines()
    result = "8/8 - 0s - loss: 1.0000 - val_loss: 1.0000"
    assert lines == ["Train on 8 samples, validate on 2 samples", "Epoch 1/2", result, "Epoch 2/2", result]


@either_mode
def test_configs_with_dictionaries_and_tensors_as_arguments():
    class Shifted(layers.Layer):
        def call(self, inputs, shift=0.0):
            return inputs + shift

    inputs = {"b": keras.Input((2,)), "a": keras.Input((2,))}
    shared = Shifted()
    model = keras.Model(inputs, shared(shared(inputs["a"], shift=inputs["b"][:, ::-1] * 2), shift=1.0))
    for again in (
        keras.models.model_from_json(model.to_json(), {"Shifted": Shifted}),
        keras.models.clone_model(model),
    ):
        np.testing.assert_allclose(again.predict({"a": Y, "b": -Y}), Y - 2 * Y[:, ::-1] + 1, atol=1e-6)


def test_bad_configs_name_the_layer():
    inputs = keras.Input((3,))
    text = keras.Model(inputs, layers.Dense(2, name="last")(inputs)).to_json()
    with pytest.raises(ValueError, match=r"layer last.*Unknown layer: Absent"):
        keras.models.model_from_json(text.replace('"Dense"', '"Absent"'))
    config = json.loads(text)
    config["config"]["layers"][1]["inbound_nodes"][0][0][0] = "last"
    with pytest.raises(ValueError, match="calls layer last on a tensor that no layer makes"):
        keras.models.model_from_config(config)


def test_yaml_makes_no_python_objects():
    yaml = pytest.importorskip("yaml")
    assert keras.models.model_from_yaml(linear(input_dim=3).to_yaml()).output_shape == (None, 2)
    with pytest.raises(yaml.YAMLError):
        keras.models.model_from_yaml("!!python/object/apply:builtins.len [[]]")


def test_a_deep_model_needs_no_recursion():
    inputs = hidden = keras.Input((2,))
    for _ in range(1010):
        hidden = layers.Layer()(hidden)
    np.testing.assert_array_equal(keras.Model(inputs, hidden).predict(Y), Y)


@either_mode
def test_a_loss_that_holds_an_inner_tensor_sees_the_same_pass():
    inputs = keras.Input((3,))
    hidden = layers.Dropout(0.5)(layers.BatchNormalization(momentum=0.0)(inputs))
    model = keras.Model(inputs, layers.Lambda(lambda x: x + 1)(hidden))
    model.compile("sgd", lambda y_true, y_pred: tf.reduce_max(tf.abs(y_pred - hidden)))
    assert [model.train_on_batch(X, X), model.test_on_batch(X, X)] == pytest.approx([1, 1])
    np.testing.assert_allclose(model.get_weights()[2], X.mean(0), atol=1e-6)


@either_mode
def test_a_model_that_was_made_for_training_predicts_so():
    with keras.backend.learning_phase_scope(1):
        assert (keras.Sequential([layers.Dropout(0.5, input_shape=(3,))]).predict(X) == 0).any()


@either_mode
def test_a_rate_decays():
    model = linear(input_dim=3, use_bias=False)
    model.compile(keras.optimizers.SGD(1.0, decay=1.0), lambda y_true, y_pred: tf.reduce_sum(y_pred))
    model.fit(np.ones((3, 3)), Y[:3], 1, verbose=0)
    np.testing.assert_allclose(model.get_weights()[0], 1 - (1 + 1 / 2 + 1 / 3), atol=1e-6)


def test_in_eager_mode_the_loss_on_a_dataset_counts_its_rows(eager):
    history = linear(input_dim=3).fit(tf.data.Dataset.from_tensor_slices((X, Y)).batch(8), verbose=0)
    assert history.history["loss"] == pytest.approx([np.mean((sums(X) - Y) ** 2)])
    assert history.model.fit(X, Y, 4, verbose=0).params["steps"] == 3


@pytest.mark.parametrize(("shape", "losses"), [((2, 1), [3.199, 1.538]), ((2, 1, 1, 1), [1.777, 0.8])])
def test_in_eager_mode_a_shared_batch_normalization_sees_its_own_update(eager, shape, losses):
    """The losses are TensorFlow 1.15's."""
    shared, inputs = layers.BatchNormalization(momentum=0.5), keras.Input(shape[1:])
    model = keras.Model(inputs, 0 * shared(inputs, training=True) + shared(inputs, training=False))
    model.compile(keras.optimizers.SGD(0.0), "mse")
    x = np.float32([2, 6]).reshape(shape)
    assert [model.train_on_batch(x, 0 * x) for _ in losses] == pytest.approx(losses, abs=1e-3)


def test_batches_with_and_without_weights_add_no_ops():
    model, versions = linear(input_dim=3), []
    model.compile("sgd", "mse", ["mae"])
    for weights in [None, np.ones(10)] * 3:
        model.train_on_batch(X, Y, weights)
        versions.append(tf.get_default_graph().version)
    assert versions[2] == versions[-1]


def test_the_threads_of_a_sequence_last_for_all_epochs():
    class Batches(keras.utils.Sequence):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            threads.add(threading.current_thread())
            return X, Y

    threads = set()
    linear(input_dim=3).fit(Batches(), epochs=3, verbose=0)
    assert len(threads) == 1


def test_a_config_keeps_no_model_alive():
    def make():
        inputs = keras.Input((3,))
        return keras.Model(inputs, layers.Lambda(lambda x: x * inputs.shape.ndims)(inputs))

    model = make()
    assert keras.models.model_from_json(model.to_json()).predict(X).tolist() == (2 * X).tolist()
    first = weakref.ref(model.layers[0])
    del model
    keras.backend.clear_session()
    gc.collect()
    assert first() is None


def test_a_model_that_branches_on_training_lends_only_repeatable_tensors():
    def loss_with(held):
        model.compile(keras.optimizers.SGD(0.0), lambda y_true, y_pred: tf.reduce_max(y_pred - held))
        return model.train_on_batch(X, X)

    inputs = keras.Input((3,))
    plain = layers.Dense(3)(inputs)
    noisy = layers.GaussianNoise(1e-9)(plain)
    model = keras.Model(inputs, layers.Lambda(lambda x: x + (1 if keras.backend.learning_phase() else 2))(noisy))
    assert loss_with(plain) == pytest.approx(1)
    with pytest.raises(ValueError, match="random or depends on `training`"):
        loss_with(noisy)


def test_another_thread_builds_a_model_while_a_step_is_traced(eager):
    def build():
        assert not keras.backend.learning_phase()
        return keras.Sequential([layers.BatchNormalization(input_shape=(3,))])

    def pause(x):
        with ThreadPoolExecutor(1) as pool:
            others.append(pool.submit(build))
        return x

    others = []
    model = keras.Sequential([layers.Lambda(pause, input_shape=(3,)), layers.Dense(2)])
    model.compile("sgd", "mse")
    model.train_on_batch(X, Y)
    assert [other.result().get_weights()[2].tolist() for other in others] == [[0, 0, 0]] * 2
