"""Keras's models: their structure, their configs, and seeded training."""

import json
import os
import tempfile

import numpy as np

from reference.harness import attempt, floats

X, Y = floats(10, 3), floats(10, 2, seed=1)
CLASSES = np.arange(10) % 3
WEIGHTS = np.linspace(0.5, 2, 10)
IDS = np.array([[1, 2, 0], [3, 0, 0], [2, 3, 1], [1, 0, 0]])


def _keras(tf):
    if tf.executing_eagerly():
        tf.keras.backend.clear_session()
    tf.set_random_seed(1)
    np.random.seed(1)
    return tf.keras, tf.keras.layers


def _plain(values):
    """Python's floats, as the two differ in the width of what they report."""
    if isinstance(values, dict):
        return [[key, _plain(values[key])] for key in sorted(values)]
    return np.asarray(values, np.float32)


def _fit(model, *args, **kwargs):
    history = model.fit(*args, verbose=0, **kwargs)
    return _plain(history.history), history.epoch, model.get_weights()


def _small(keras, outputs=2, activation=None):
    layers = keras.layers
    return keras.Sequential([layers.Dense(3, "tanh", input_shape=(3,)), layers.Dense(outputs, activation)])


def _summary(model, **kwargs):
    lines = []
    model.summary(print_fn=lines.append, **kwargs)
    return lines


def _wiring(model):
    config = json.loads(model.to_json())["config"]
    nodes = [[entry["name"], entry["class_name"], json.dumps(entry["inbound_nodes"])] for entry in config["layers"]]
    return nodes, json.dumps([config["input_layers"], config["output_layers"]], sort_keys=True)


def _branched(keras):
    layers = keras.layers
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    shared, inner = layers.Dense(3), _small(keras)
    joined = layers.concatenate([inner(shared(left)), inner(shared(shared(right)))])
    return keras.Model([left, right], [layers.Dense(2, name="a")(joined), layers.Dense(3, "softmax", name="b")(joined)])


def sequential_training(tf):
    keras, _ = _keras(tf)
    model = _small(keras, 3, "softmax")
    model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"], weighted_metrics=["accuracy"])
    first = _fit(model, X, CLASSES, 4, 2, validation_split=0.2, class_weight={0: 1, 1: 2, 2: 0.5})
    second = _fit(model, X, CLASSES, 3, 4, initial_epoch=2, shuffle="batch", sample_weight=WEIGHTS,
                  validation_data=(X[:5], CLASSES[:5]), validation_freq=[4])  # fmt: skip
    scores = _plain(model.evaluate(X, CLASSES, 4, verbose=0))
    return first, second, scores, model.metrics_names, model.predict(X, 3), model.predict_classes(X), _summary(model)


def structure(tf):
    keras, _ = _keras(tf)
    model = _branched(keras)
    again = keras.models.model_from_json(model.to_json())
    again.set_weights(model.get_weights())
    clone = keras.models.clone_model(model)
    shapes = [shape.as_list() for shape in model.compute_output_shape([(5, 3), (5, 3)])]
    names = [variable.name for variable in model.weights]
    outputs = again.predict({"left": X[:2], "right": X[2:4]})
    return _summary(model), _wiring(model), _wiring(again), _wiring(clone), shapes, names, outputs, model.output_shape


def several_outputs(tf):
    keras, _ = _keras(tf)
    model = _branched(keras)
    losses = {"a": "mse", "b": keras.losses.SparseCategoricalCrossentropy()}
    model.compile(keras.optimizers.SGD(0.1, 0.9), losses, {"a": ["mae", "mse"], "b": "acc"}, [0.5, 2.0])
    trained = _fit(model, [X, X[::-1]], {"a": Y, "b": CLASSES}, 4, 2, sample_weight={"a": WEIGHTS})
    batch = [X[:4], X[4:8]], [Y[:4], CLASSES[:4]]
    on_batches = [_plain(step(*batch)) for step in (model.train_on_batch, model.test_on_batch)]
    return trained, on_batches, model.metrics_names


def ops_losses_and_metrics(tf):
    keras, layers = _keras(tf)
    inputs = keras.Input((3,))
    hidden = layers.Dense(2, kernel_regularizer="l2", activity_regularizer=keras.regularizers.l1(0.1))(inputs)
    model = keras.Model(inputs, layers.Dense(2)(tf.square(hidden) * 2.0 + hidden))
    model.add_loss(tf.reduce_mean(tf.abs(hidden)))
    model.add_metric(tf.reduce_sum(hidden, 1), "mean", "total")
    model.compile("sgd", "mse")
    trained = _fit(model, X, Y, 5, 2)
    again = keras.models.model_from_json(model.to_json())
    again.set_weights(model.get_weights())
    again.compile("sgd", "mse")
    return trained, [layer.name for layer in model.layers], _plain(again.evaluate(X, Y, verbose=0))


def _subclass(keras):
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.blocks = [keras.layers.Dense(3), keras.layers.BatchNormalization(momentum=0.5)]
            self.last = keras.layers.Dense(2)

        def call(self, inputs, training=None):
            hidden = self.blocks[1](self.blocks[0](inputs), training=training)
            self.add_loss(0.1 * keras.backend.mean(hidden**2), inputs)
            return self.last(hidden)

    return Net()


def subclassed(tf):
    keras, _ = _keras(tf)
    model = _subclass(keras)
    model.compile(tf.train.MomentumOptimizer(0.05, 0.5), "mse", ["mae"])
    trained = _fit(model, X, Y, 5, 2, validation_data=(X, Y))
    return trained, [variable.name for variable in model.weights], model.predict(X[:2]), _summary(model)


def deferred_and_frozen(tf):
    keras, layers = _keras(tf)
    model = keras.Sequential([layers.Dense(3), layers.BatchNormalization(), layers.Dense(2)])
    before = model.built, attempt(model.summary)
    model.build((None, 3))
    model.layers[0].trainable = model.layers[1].trainable = False
    model.compile("sgd", "mae")
    model.layers[0].trainable = True
    return before, _fit(model, X, Y, 5), model.get_config()["build_input_shape"]


def masks_and_steps_in_time(tf):
    keras, layers = _keras(tf)
    model = keras.Sequential([layers.Embedding(4, 2, mask_zero=True), layers.Dense(3, "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy", ["acc"], sample_weight_mode="temporal")
    weights = np.linspace(1, 2, 12).reshape(4, 3)
    return _fit(model, IDS, IDS[..., None] % 3, 2, 2, sample_weight=weights), model.output_mask is None


def stateful(tf):
    keras, layers = _keras(tf)
    model = keras.Sequential([layers.SimpleRNN(2, stateful=True, batch_input_shape=(5, 3, 1))])
    model.compile("sgd", "mse")
    trained = _fit(model, X[..., None], Y, 5, shuffle=False)
    carried = model.predict(X[:5, :, None])
    model.reset_states()
    return trained, carried, model.predict(X[:5, :, None]), attempt(model.fit, X[:7, :, None], Y[:7], 5, verbose=0)


def a_last_batch_below_the_declared_size(tf):
    keras, layers = _keras(tf)
    model = keras.Sequential([layers.Dense(2, batch_input_shape=(4, 3), activity_regularizer=keras.regularizers.l2())])
    model.compile(keras.optimizers.SGD(0.1, 0.9), "mse", ["mae"])
    return _fit(model, X[:8], Y[:8]), model.predict(X[:1]), model.predict(X), attempt(model.fit, X, Y, 5)


def generators(tf):
    keras, _ = _keras(tf)

    class Batches(keras.utils.Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return X[4 * index : 4 * index + 4], Y[4 * index : 4 * index + 4]

    def endless():
        while True:
            yield from ((*Batches()[index], WEIGHTS[4 * index : 4 * index + 4]) for index in range(3))

    model = _small(keras)
    model.compile("sgd", "mse", ["mae"])
    first = model.fit_generator(Batches(), epochs=2, verbose=0, validation_data=Batches(), shuffle=False)
    second = model.fit_generator(endless(), 2, 2, verbose=0, validation_data=(X[:4], Y[:4]), workers=0)
    scores = _plain(model.evaluate_generator(Batches()))
    return _plain(first.history), _plain(second.history), scores, model.predict_generator(Batches())


def datasets(tf):
    keras, _ = _keras(tf)
    model, batches = _small(keras), tf.data.Dataset.from_tensor_slices((X, Y)).batch(4)
    model.compile("sgd", "mse", ["mae"])
    whole = _fit(model, batches, epochs=2, validation_data=batches)
    in_steps = _fit(model, batches.repeat(), epochs=2, steps_per_epoch=2, validation_data=batches, validation_steps=2)
    return whole, in_steps, _plain(model.evaluate(batches, verbose=0)), model.predict(batches, steps=2)


def callbacks(tf):
    keras, _ = _keras(tf)
    seen = []

    class Notes(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            seen.append(["train", batch, logs["size"], np.float32(logs["loss"]), np.float32(logs["acc"])])

        def on_test_batch_begin(self, batch, logs=None):
            seen.append(["test", batch])

        def on_epoch_end(self, epoch, logs=None):
            seen.append([sorted(logs), self.params["samples"], self.params["metrics"]])
            self.model.stop_training = True

    model = _small(keras, 1, "sigmoid")
    model.compile("sgd", "binary_crossentropy", ["acc"])
    model.fit(X, CLASSES % 2, 4, 3, 0, [Notes()], validation_split=0.3)
    return seen


def checkpoint_keys(tf):
    keras, _ = _keras(tf)
    found = []
    for make in (lambda: _small(keras), lambda: _subclass(keras)):
        model, other = make(), make()
        model.compile("adam", "mse")
        model.train_on_batch(X, Y)
        with tempfile.TemporaryDirectory() as folder:
            model.save_weights(os.path.join(folder, "weights"))
            other.load_weights(tf.train.latest_checkpoint(folder))
            found.append([key for key, _ in tf.train.list_variables(folder)])
            found.append(bool(np.allclose(other.predict(X), model.predict(X))))
    return found


def mistakes(tf):
    keras, layers = _keras(tf)
    model, start, other = _small(keras), keras.Input((3,)), keras.Input((3,))
    found = [attempt(model.fit, X, Y), attempt(keras.Model, other, layers.Dense(1)(start)), attempt(model.add, 3)]
    found += [attempt(model.compile, "sgd", {"absent": "mse"}), attempt(model.get_layer, "absent")]
    model.compile("sgd", "mse")
    data = (X[:, :2], Y), (X, Y[:5]), (X, X), ({"absent": X}, Y)
    found += [attempt(model.fit, x, y, verbose=0) for x, y in data]
    return found, attempt(model.fit, X, Y, sample_weight=Y), attempt(model.set_weights, [X])


def dropout_and_target_tensors(tf):
    keras, layers = _keras(tf)
    model = keras.Sequential([layers.Dense(4, input_dim=3), layers.Dropout(0.5), layers.Dense(2)])
    model.compile("sgd", "mse")
    with_dropout = _fit(model, X, Y, 4, 2), model.predict(X[:2])
    on_tensors = keras.models.clone_model(model, tf.constant(X))
    on_tensors.set_weights(model.get_weights())
    on_tensors.compile("sgd", "mse", target_tensors=[tf.constant(Y)])
    return with_dropout, _plain(on_tensors.evaluate(steps=2, verbose=0))
