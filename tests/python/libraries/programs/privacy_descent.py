"""TensorFlow Privacy clips each example's gradient before it descends."""

import tensorflow as tf
from tensorflow_privacy.privacy.optimizers import dp_optimizer

weights = tf.Variable([1.0, 2.0])
losses = tf.reduce_sum((weights - [[3.0, 4.0], [1.0, 2.2], [-1.0, 0.0], [5.0, 2.0]]) ** 2, 1)
step = dp_optimizer.DPGradientDescentGaussianOptimizer(1.0, 0.0, 4, learning_rate=0.5).minimize(losses)
with tf.train.MonitoredSession() as session:
    session.run(step)
    print(*session.run(weights))
