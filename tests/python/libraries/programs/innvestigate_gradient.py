"""iNNvestigate explains a Keras model's output by its gradient, and by relevance propagation."""

import innvestigate
import keras
import numpy as np

np.random.seed(0)
model = keras.Sequential([keras.layers.Dense(4, activation="relu", input_dim=3), keras.layers.Dense(2)])
analyses = [innvestigate.create_analyzer(kind, model).analyze(np.ones((1, 3))) for kind in ("gradient", "lrp.z")]
print(*np.ravel(analyses))
