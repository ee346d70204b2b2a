"""Keras's models in eager mode."""

import numpy as np

from reference import rules_keras_models as graph_mode
from reference.rules_keras_models import X, Y, _fit, _keras, _plain, _small, _subclass


def arrays(tf):
    return graph_mode.sequential_training(tf)[:5]


def several_outputs(tf):
    return graph_mode.several_outputs(tf)


def subclassed(tf):
    return graph_mode.subclassed(tf)[::2]


def ops_losses_and_metrics(tf):
    return graph_mode.ops_losses_and_metrics(tf)


def checkpoint_keys(tf):
    return graph_mode.checkpoint_keys(tf)


def tape_and_fit_share_the_weights(tf):
    keras, _ = _keras(tf)
    model, optimizer = _subclass(keras), keras.optimizers.SGD(0.1, 0.9)
    model(X)
    model.compile(optimizer, "mse")
    losses = []
    for _ in range(2):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(X, training=True) - Y) ** 2) + sum(model.losses)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))
        losses += [loss.numpy(), _plain(model.train_on_batch(X, Y))]
    return losses, model.get_weights()[2:4], model(X[:2]).numpy(), optimizer.iterations.numpy()


def python_in_each_step(tf):
    keras, layers = _keras(tf)

    class Clipped(layers.Layer):
        def call(self, inputs):
            return inputs / 2 if inputs.numpy().max() > 1 else inputs

        def compute_output_shape(self, input_shape):
            return input_shape

    dynamic = keras.Sequential([layers.Dense(2, input_dim=3), Clipped(dynamic=True)])
    dynamic.compile("sgd", "mse", ["mae"])
    asked = _small(keras)
    asked.compile("sgd", "mse", run_eagerly=True)
    return _fit(dynamic, X, Y, 5, 2), dynamic.run_eagerly, _fit(asked, X, Y, 5), asked.predict(X[:2])


def assignments_in_a_call(tf):
    keras, layers = _keras(tf)

    class Counted(layers.Layer):
        def build(self, input_shape):
            self.total = self.add_weight("total", (), initializer="zeros", trainable=False)

        def call(self, inputs, training=None):
            self.total.assign_add(tf.reduce_sum(inputs))
            return inputs + self.total

    inputs = keras.Input((3,))
    model = keras.Model(inputs, layers.Dense(2)(Counted()(inputs)))
    model.compile("sgd", "mse")
    return _fit(model, X, Y, 5), model.predict(X[:2]), model.get_weights()[0]


def a_fixed_phase_is_the_default_of_training(tf):
    keras, layers = _keras(tf)

    class Flag(layers.Layer):
        def call(self, inputs, training=None):
            return tf.constant(repr(training))

    with keras.backend.learning_phase_scope(1):
        found = [Flag()(X), Flag()(X, training=False)]
    return [flag.numpy() for flag in (*found, Flag()(X))]


def backend_functions(tf):
    keras, _ = _keras(tf)
    model = _small(keras)
    inspect = keras.backend.function([model.input], [model.layers[0].output, model.output**2])
    before = inspect([X[:2]])
    model.set_weights([np.ones_like(weights) for weights in model.get_weights()])
    return before, inspect([X[:2]])
