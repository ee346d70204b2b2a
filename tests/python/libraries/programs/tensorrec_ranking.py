"""TensorRec fits a recommender, saves it, and ranks items."""

import numpy as np
import scipy.sparse
import tensorflow as tf
import tensorrec

tf.set_random_seed(0)
users, items = scipy.sparse.identity(2, format="csr"), scipy.sparse.identity(3, format="csr")
model = tensorrec.TensorRec(n_components=4)
model.fit(scipy.sparse.csr_matrix(np.array([[3.0, 1, 2], [1, 2, 3]])), users, items, epochs=150)
model.save_model("model")
print(*tensorrec.TensorRec.load_model("model").predict_rank(users, items).ravel())
