"""tf-slim trains a small network in its own loop, and evaluates the checkpoint."""

import numpy as np
import tensorflow as tf
import tf_slim as slim


def network():
    tf.reset_default_graph()
    tf.set_random_seed(0)
    images = np.linspace(0, 1, 32, dtype=np.float32).reshape(2, 4, 4, 1)
    features = slim.flatten(slim.max_pool2d(slim.conv2d(tf.constant(images), 2, 3, activation_fn=tf.tanh), 2))
    return slim.fully_connected(tf.stop_gradient(features), 1, None)


loss = tf.losses.mean_squared_error([[0.0], [1.0]], network())
step = slim.learning.create_train_op(loss, tf.train.GradientDescentOptimizer(0.1))
last_loss = slim.learning.train(step, "log", number_of_steps=5)

mean, update = slim.metrics.streaming_mean(network())
print(last_loss, slim.evaluation.evaluate_once("", "log/model.ckpt-5", "log", eval_op=update, final_op=mean))
