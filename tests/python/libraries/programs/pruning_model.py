"""The Model Optimization Toolkit prunes half of a Keras layer's weights."""

import numpy as np
import tensorflow as tf
import tensorflow_model_optimization as tfmot

pruning = tfmot.sparsity.keras
model = tf.keras.Sequential([tf.keras.layers.Dense(4, input_shape=[4])])
model = pruning.prune_low_magnitude(model, pruning.ConstantSparsity(0.5, 0, frequency=1))
model.compile("sgd", "mse")
model.fit(np.eye(4), np.eye(4), epochs=3, verbose=0, callbacks=[pruning.UpdatePruningStep()])
print(np.count_nonzero(pruning.strip_pruning(model).get_weights()[0]))
