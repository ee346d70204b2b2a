"""tffm fits a factorisation machine to sparse rows."""

import numpy as np
import scipy.sparse
import tensorflow as tf
from tffm import TFFMRegressor

np.random.seed(0)
rows, sgd = scipy.sparse.csr_matrix(np.random.rand(8, 5).round()), tf.train.GradientDescentOptimizer(0.1)
model = TFFMRegressor(order=3, rank=2, optimizer=sgd, n_epochs=5, input_type="sparse", seed=1)
model.fit(rows, np.arange(8.0))
print(*model.predict(rows)[:3])
