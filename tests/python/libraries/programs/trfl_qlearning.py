"""TRFL gives the loss of Q-learning, and an optimiser lowers it."""

import tensorflow as tf
import trfl

before = tf.get_variable("before", initializer=[[1.0, 1.0, 0.0], [1.0, 2.0, 0.0]])
after = tf.get_variable("after", initializer=[[0.0, 1.0, 0.0], [1.0, 2.0, 0.0]])
losses, _ = trfl.qlearning(before, tf.constant([0, 1]), tf.ones(2), tf.constant([0.0, 1.0]), after)
step = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(losses))
with tf.train.MonitoredSession() as session:
    session.run(step)
    print(*session.run(losses))
