"""Layers over three axes."""

from reference.networks import fed, network


@network
def layers_on_volumes(tf):
    x = tf.layers.conv3d(fed(tf, 2, 3, 2, 2, 1), 2, 2, padding="same", activation=tf.tanh)
    x = tf.layers.conv3d_transpose(tf.layers.max_pooling3d(x, 2, 1), 1, [3, 1, 2], 2)
    x = tf.layers.average_pooling3d(x, 2, 1)
    return tf.contrib.layers.max_pool3d(x, [2, 1, 1]), tf.contrib.layers.avg_pool3d(x, [2, 1, 1], padding="SAME")
