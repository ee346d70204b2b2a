"""Aboleth evaluates the evidence bound of a Bayesian network."""

import aboleth as ab
import numpy as np
import tensorflow as tf

ab.set_hyperseed(0)
x = np.linspace(-1, 1, 8, dtype="f")[:, None]
network = ab.InputLayer("x", n_samples=3) >> ab.RandomFourier(4, ab.RBF()) >> ab.DenseVariational(1, full=True)
mean, divergence = network(x=x)
loss = ab.elbo(tf.distributions.Normal(mean, 1.0).log_prob(np.sin(x)), divergence, 8)
with tf.train.MonitoredSession() as session:
    print(*session.run([divergence, loss]))
