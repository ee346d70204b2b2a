"""DeepXDE trains a network towards the solution of Poisson's equation."""

import deepxde as dde
import numpy as np
import tensorflow as tf


def residual(x, y):
    return tf.gradients(tf.gradients(y, x)[0], x)[0] - 2


np.random.seed(0)
tf.set_random_seed(0)
line = dde.geometry.Interval(-1, 1)
ends = dde.DirichletBC(line, lambda x: x**2, lambda x, on_boundary: on_boundary)
data = dde.data.PDE(line, residual, ends, 8, 2, train_distribution="uniform")
model = dde.Model(data, dde.maps.FNN([1, 8, 1], "tanh", "Glorot uniform"))
model.compile("adam", lr=0.01)
model.train(epochs=20)
print(*model.predict(np.array([[0.2], [0.5]]))[:, 0])
