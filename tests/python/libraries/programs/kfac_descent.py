"""K-FAC preconditions the gradient of a linear classifier."""

import kfac
import numpy as np
import tensorflow as tf

tf.enable_resource_variables()
x, labels = tf.constant(np.float32([[1, 0], [0, 1], [1, 1], [2, 0]])), [0, 1, 1, 0]
weights, bias = tf.get_variable("w", initializer=tf.eye(2) / 2), tf.get_variable("b", initializer=tf.zeros(2))
logits = tf.matmul(x, weights) + bias
loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
layers = kfac.LayerCollection()
layers.register_softmax_cross_entropy_loss(logits)
layers.register_fully_connected((weights, bias), x, logits)
optimizer = kfac.PeriodicInvCovUpdateKfacOpt(
    learning_rate=0.1, damping=0.1, cov_ema_decay=0.9, layer_collection=layers, estimation_mode="exact",
    invert_every=1, momentum=0.0,
)  # fmt: skip
step = optimizer.minimize(loss)
with tf.train.MonitoredSession() as session:
    for _ in range(3):
        session.run(step)
    print(session.run(loss))
