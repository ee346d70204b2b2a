"""Keras trains a small network, saves it, and goes on from the file."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

tf.enable_resource_variables()  # with the other kind, TensorFlow's updates race with its gradients
np.random.seed(0)
words, labels = np.random.randint(0, 5, (8, 6)), np.random.randint(0, 2, 8)
model = keras.Sequential()
model.add(layers.Embedding(5, 3, input_length=6))
model.add(layers.Conv1D(4, 2, activation="relu"))
model.add(layers.BatchNormalization())
model.add(layers.LSTM(3, recurrent_initializer="glorot_uniform"))
model.add(layers.Dropout(0.25))
model.add(layers.Dense(1, activation="sigmoid"))
model.compile(keras.optimizers.SGD(0.5), "binary_crossentropy")
losses = model.fit(words, labels, batch_size=4, epochs=2, verbose=0).history["loss"]

model.save("model.h5")
batch = tf.data.Dataset.from_tensors(words).make_one_shot_iterator().get_next()
print(*losses, *keras.models.load_model("model.h5").predict(batch, steps=1)[:2, 0])
