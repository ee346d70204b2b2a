"""Sonnet connects a convolution to a recurrent core, and trains both."""

import numpy as np
import sonnet as snt
import tensorflow as tf

tf.set_random_seed(0)
signal = tf.constant(np.sin(np.arange(24, dtype="f")).reshape(2, 6, 2))
features = snt.BatchNorm()(snt.Conv1D(3, 2)(signal), is_training=True)
core = snt.DeepRNN([snt.LSTM(4), snt.Linear(1)], skip_connections=False)
loss = tf.reduce_mean((tf.nn.dynamic_rnn(core, features, initial_state=core.initial_state(2))[0] - 1) ** 2)
step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
with tf.train.MonitoredSession() as session:
    print(*(session.run([loss, step])[0] for _ in range(3)))
