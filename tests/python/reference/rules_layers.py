"""`tf.layers`: the same ops, variables and seeded numbers."""

import numpy as np

from reference.harness import attempt, floats
from reference.networks import fed, fed_as, network


@network
def dense_layers_number_their_scopes(tf):
    hidden = tf.layers.dense(fed(tf, 3, 4), 3, tf.nn.relu)
    with tf.name_scope("outer"), tf.variable_scope("block", initializer=tf.random_normal_initializer()):
        hidden = tf.layers.dense(tf.layers.dense(hidden, 2, "tanh", use_bias=False), 2, kernel_initializer="he_normal")
    return tf.layers.dense(hidden, 2, trainable=False), tf.layers.dense(fed(tf, 2, 3, 2), 2, name="deep")


@network
def reuse_shares_variables_and_penalises_them_once(tf):
    def model(x, reuse):
        with tf.variable_scope("model", reuse=reuse):
            return tf.layers.dense(tf.layers.dense(x, 2, kernel_regularizer=tf.nn.l2_loss), 2)

    x = fed(tf, 3, 2)
    named = [tf.layers.dense(x, 2, name="named", reuse=reuse) for reuse in (None, True, tf.AUTO_REUSE)]
    return model(x, False), model(x + 1, True), named, tf.layers.dense(x, 1, activity_regularizer=tf.nn.l2_loss)


@network
def a_layer_called_twice_shares(tf):
    layer, x = tf.layers.Dense(2, kernel_constraint=tf.abs), fed(tf, 3, 2, dtype=np.float64)
    with tf.variable_scope("first"):
        y = layer(x)
    return layer.apply(y), layer(floats(1, 2, dtype=np.float64)), layer.weights


@network
def subclasses_build_once_and_pass_training_on(tf):
    class MyRNN2Block(tf.layers.Layer):
        def build(self, input_shape):
            self.gain = self.add_weight("gain", input_shape[1:], regularizer=tf.nn.l2_loss)
            self.calls = self.add_variable("calls", [], initializer=tf.zeros_initializer, trainable=False)
            self.inner, self.noise = tf.layers.Dense(4), tf.layers.Dropout(0.25)

        def call(self, inputs, training=False):
            self.add_update(tf.assign_add(self.calls, 1.0))
            return self.noise(self.inner(inputs * self.gain))

    return MyRNN2Block()(fed(tf, 3, 2), training=True), MyRNN2Block(name="quiet")(fed(tf, 1, 2))


@network
def a_convolutional_network(tf):
    x = tf.layers.conv2d(fed(tf, 2, 6, 6, 1), 2, 3, padding="SAME", activation=tf.nn.relu)
    x = tf.layers.conv2d(tf.layers.max_pooling2d(x, [2, 2], 1), 2, (2, 1), strides=(1, 2), use_bias=False)
    x = tf.layers.flatten(tf.layers.average_pooling2d(x, 2, 2, "same"))
    return tf.layers.dense(tf.layers.dropout(tf.layers.dropout(x), 0.25, [None, 1], training=True), 2)


@network
def sequence_layers(tf):
    x = tf.layers.conv1d(tf.layers.conv1d(fed(tf, 2, 9, 2), 2, 3, padding="causal"), 2, [2], 2)
    x = tf.layers.separable_conv1d(tf.layers.max_pooling1d(x, 2, 1), 2, 2, depth_multiplier=2)
    return tf.layers.average_pooling1d(x, 2, 1), tf.layers.flatten(x, data_format="channels_first")


@network(names=False)
def dilated_transposed_and_separable_convolutions(tf):
    x = tf.layers.conv2d(fed(tf, 2, 5, 5, 2), 2, 2, dilation_rate=2, padding="same")
    x = tf.layers.conv2d_transpose(tf.layers.conv2d(x, 1, 2, dilation_rate=(3, 2)), 2, 3, 2)
    x = tf.layers.separable_conv2d(x, 2, 2, dilation_rate=2, padding="same")
    x = tf.layers.separable_conv2d(tf.layers.separable_conv2d(x, 2, 2, dilation_rate=2), 2, 2, 2, depth_multiplier=2)
    return tf.layers.conv2d_transpose(x, 1, 2, (2, 1), "same", activation=tf.tanh)


@network
def batch_normalization_of_rows(tf):
    x = fed(tf, 5, 3)
    trained = tf.layers.batch_normalization(x, momentum=0.5, training=True)
    frozen = tf.layers.batch_normalization(x, training=True, trainable=False, center=False)
    across = [tf.layers.batch_normalization(fed(tf, 3, 2, 2), axis, training=True) for axis in (1, [1, 2])]
    return trained, frozen, across, tf.layers.batch_normalization(x, scale=False)


@network
def batch_normalization_of_images(tf):
    x = tf.layers.conv2d(fed(tf, 2, 3, 2, 2), 2, 1, use_bias=False)
    trained = tf.layers.batch_normalization(x, momentum=0.5, training=True)
    bare = tf.layers.batch_normalization(x, training=True, center=False, scale=False)
    return trained, bare, tf.layers.batch_normalization(x), tf.layers.batch_normalization(x, training=True, fused=False)


def _flagged(tf, training):
    flag = fed_as(tf, training)
    x = tf.layers.batch_normalization(
        tf.layers.conv2d(fed(tf, 2, 3, 2, 1), 2, 1, use_bias=False), momentum=0.5, training=flag
    )
    x = tf.layers.dense(tf.layers.dropout(tf.layers.flatten(x), 0.25, training=flag), 3, use_bias=False)
    x = tf.layers.dropout(
        tf.layers.batch_normalization(x, epsilon=0.5, training=flag), fed_as(tf, np.float32(0.25)), training=flag
    )
    return tf.layers.dense(x, 2), tf.layers.dropout(tf.ones([2, 4]), noise_shape=[1, 4], training=flag)


@network(names=False)
def a_flag_that_is_fed_as_true(tf):
    return _flagged(tf, True)


@network(names=False)
def a_flag_that_is_fed_as_false(tf):
    return _flagged(tf, False)


def layers_describe_themselves(tf):
    dense, norm = tf.layers.Dense(3), tf.layers.BatchNormalization()
    before = [dense.built, dense.dtype, attempt(lambda: dense.scope_name)]
    norm(dense(tf.zeros([2, 4])), training=True)
    lists = [norm.trainable_variables, norm.non_trainable_weights, norm.updates, dense.variables]
    others = [tf.layers.Dense(1).name, tf.layers.Conv2DTranspose(1, 1).name, tf.layers.MaxPooling1D(1, 1).name]
    after = [dense.name, dense.scope_name, dense.dtype, dense.count_params(), str(dense.compute_output_shape([5, 4]))]
    return [before, after, others, [[x.name for x in items] for items in lists]]


def bad_arguments_are_refused(tf):
    rows, images, dense = tf.zeros([2, 3]), tf.zeros([1, 4, 4, 1]), tf.layers.Dense(2, name="d")
    dense(rows)
    calls = [
        lambda: dense(tf.zeros([2, 4])),
        lambda: tf.layers.dense(rows, 2, name="d"),
        lambda: tf.layers.dense(rows, 2, name="missing", reuse=True),
        lambda: tf.layers.dense(tf.zeros([3]), 2),
        lambda: tf.layers.dense(tf.zeros([3, 2], tf.int32), 2),
        lambda: tf.layers.dense(tf.placeholder(tf.float32, [2, None]), 2),
        lambda: tf.layers.dense(tf.placeholder(tf.float32), 2),
        lambda: tf.layers.dense(rows, 2, "rellu"),
        lambda: tf.layers.dense(rows, 2, unit=3),
        lambda: tf.layers.Dense(2, unit=3),
        lambda: tf.layers.conv2d(rows, 1, 1),
        lambda: tf.layers.conv2d(images, 1, (1, 1, 1)),
        lambda: tf.layers.conv2d(images, 1, 1, padding="causal"),
        lambda: tf.layers.conv2d(images, 1, 2, 2, dilation_rate=2),
        lambda: tf.layers.max_pooling2d(images, 2, None),
        lambda: tf.layers.batch_normalization(rows, axis=2),
        lambda: tf.layers.batch_normalization(rows, axis=[1, -1]),
    ]
    return [attempt(call) for call in calls]
