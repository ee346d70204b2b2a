"""Layers over three axes."""

from reference.harness import floats
from reference.networks import fed, network


@network
def layers_on_volumes(tf):
    x = tf.layers.conv3d(fed(tf, 2, 3, 2, 2, 1), 2, 2, padding="same", activation=tf.tanh)
    x = tf.layers.conv3d_transpose(tf.layers.max_pooling3d(x, 2, 1), 1, [3, 1, 2], 2)
    x = tf.contrib.layers.conv3d(tf.layers.average_pooling3d(x, 2, 1), 2, [2, 1, 1])
    return tf.contrib.layers.max_pool3d(x, [2, 1, 1]), tf.contrib.layers.avg_pool3d(x, [2, 1, 1], padding="SAME")


def a_second_derivative_of_pooling(tf):
    x = tf.constant(floats(1, 2, 2, 2, 1))
    (slopes,) = tf.gradients(tf.nn.max_pool3d(x, 2, 2, "VALID") ** 3, x)
    return tf.Session().run(tf.gradients(slopes, x))
