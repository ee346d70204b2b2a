"""TensorFlow Ranking scores lists with its losses and metrics."""

import tensorflow as tf
import tensorflow_ranking as tfr

labels, scores = tf.constant([[0.0, 2.0, 1.0], [1.0, 0.0, -1.0]]), tf.constant([[0.5, 0.2, 0.9], [0.3, 0.4, 0.0]])
kinds = ["pairwise_logistic_loss", "softmax_loss", "approx_ndcg_loss"]
losses = [tfr.losses.make_loss_fn(kind)(labels, scores, {}) for kind in kinds]
_, gain = tfr.metrics.normalized_discounted_cumulative_gain(labels, scores)
with tf.train.MonitoredSession() as session:
    print(*session.run([*losses, gain]))
