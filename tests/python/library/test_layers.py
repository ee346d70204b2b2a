"""Layers and cells where TensorFlow's CPU build has no answer to record, and in eager mode."""

import numpy as np
import pytest

import rtensor as tf
from reference.harness import floats, leaves

IMAGES, SEQUENCES = floats(2, 4, 5, 3), floats(3, 4, 2)


def evaluate(session, fetches):
    session.run(tf.global_variables_initializer())
    return session.run(fetches)


def fixed_weights():
    def initializer(shape, dtype, partition_info):
        return floats(*shape, low=-1, high=1)

    return tf.variable_scope("net", initializer=initializer, reuse=tf.AUTO_REUSE)


@pytest.mark.parametrize(
    "layer",
    [
        lambda x, order: tf.layers.conv2d(x, 2, 3, dilation_rate=2, padding="same", data_format=order, name="a"),
        lambda x, order: tf.layers.conv2d_transpose(x, 2, 3, (2, 1), data_format=order, name="a"),
        lambda x, order: tf.layers.separable_conv2d(x, 2, 2, 2, data_format=order, name="a"),
        lambda x, order: tf.layers.max_pooling2d(x, (2, 3), 1, data_format=order),
        lambda x, order: tf.layers.batch_normalization(x, 1 if order == "channels_first" else 3, training=True),
    ],
    ids=["dilated", "transposed", "separable", "pooling", "batch normalisation"],
)
def test_channels_may_come_first(session, layer):
    x = tf.Variable(IMAGES)
    with fixed_weights():
        last = layer(x, "channels_last")
        first = tf.transpose(layer(tf.transpose(x, [0, 3, 1, 2]), "channels_first"), [0, 2, 3, 1])
    found, expected = evaluate(session, [[y, *tf.gradients(tf.sin(y), x)] for y in (first, last)])
    for pair in zip(found, expected, strict=True):
        np.testing.assert_allclose(*pair, atol=1e-4)


@pytest.mark.parametrize(("kind", "expected"), [("MAX", [4, 7, 4]), ("AVG", [2.5, 4.5, 3.5])])
def test_pooling_may_be_dilated(session, kind, expected):
    pooled = tf.nn.pool(np.float32([1, 7, 4, 2, 3]).reshape(1, 5, 1), [2], kind, "VALID", [2])
    np.testing.assert_array_equal(session.run(pooled).ravel(), expected)


def test_an_atrous_transpose_is_the_gradient_of_its_convolution(session):
    x, taps, upstream = tf.Variable(IMAGES), floats(2, 2, 3, 1), floats(2, 4, 5, 1)
    [gradient] = tf.gradients(tf.nn.atrous_conv2d(x, taps, 2, "SAME"), x, upstream)
    transposed = tf.nn.atrous_conv2d_transpose(upstream, taps, IMAGES.shape, 2, "SAME")
    np.testing.assert_allclose(*evaluate(session, [transposed, gradient]), atol=1e-5)


def recurrent(x):
    cells = tf.nn.rnn_cell
    stack = cells.MultiRNNCell([cells.ResidualWrapper(cells.GRUCell(2)), cells.LSTMCell(3)])
    outputs, state = tf.nn.dynamic_rnn(stack, x, [3, 1, 2], dtype=tf.float32)
    return outputs, state, tf.nn.static_rnn(stack, tf.unstack(x, axis=1), state)


def convolutional(x):
    x = tf.contrib.layers.conv2d(x, 2, 2, normalizer_fn=tf.contrib.layers.batch_norm, rate=2, weights_initializer=None)
    logits = tf.layers.dense(tf.layers.flatten(tf.layers.conv2d_transpose(x, 1, 2)), 3)
    return tf.losses.sparse_softmax_cross_entropy([0, 2], logits, [1.0, 0.5])


@pytest.mark.parametrize(("model", "x"), [(recurrent, SEQUENCES), (convolutional, IMAGES)], ids=["cells", "images"])
def test_eager_mode_agrees_with_a_session(eager, model, x):
    def outputs_and_gradient():
        with fixed_weights(), tf.GradientTape() as tape:
            tape.watch(inputs := tf.constant(x))
            outputs = leaves(model(inputs))
        return [*outputs, tape.gradient(outputs, inputs)]

    found = outputs_and_gradient()
    with tf.Graph().as_default(), tf.Session() as session:
        for value, expected in zip(found, evaluate(session, outputs_and_gradient()), strict=True):
            np.testing.assert_allclose(value, expected, atol=1e-5)


def test_an_eager_network_keeps_its_variables_and_moves_its_averages(eager):
    class Small(tf.contrib.eager.Network):
        def __init__(self):
            super().__init__()
            self.dense = self.track_layer(tf.layers.Dense(1, kernel_regularizer=tf.nn.l2_loss))
            self.norm = self.track_layer(tf.layers.BatchNormalization(momentum=0.5))

        def call(self, x, training=False):
            return self.norm(self.dense(x))

    network, x = Small(), np.float32([[1], [3]])
    network(x)
    network.dense.set_weights([[[2.0]], [0.0]])
    pairs = tf.contrib.eager.implicit_gradients(lambda: network(x, training=True))()
    names = ["dense/kernel", "dense/bias", "batch_normalization/gamma", "batch_normalization/beta"]
    assert [variable.name for variable in network.trainable_variables] == [f"small/{name}:0" for name in names]
    assert len(pairs) == len(names)
    assert np.ravel(network.norm.get_weights()).tolist() == [1, 0, 2, 2.5]
    assert [float(loss) for loss in network.dense.losses] == [2]
