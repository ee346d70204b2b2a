"""TensorLayer trains a convolutional network, and saves its weights."""

import numpy as np
import tensorflow as tf
import tensorlayer as tl

tf.set_random_seed(0)
np.random.seed(0)
images, labels = tf.placeholder(tf.float32, [None, 6, 6, 1]), tf.placeholder(tf.int64, [None])
net = tl.layers.Conv2d(tl.layers.InputLayer(images), 3, (3, 3), act=tf.nn.relu, name="conv")
net = tl.layers.MaxPool2d(tl.layers.BatchNormLayer(net, is_train=True), (2, 2))
net = tl.layers.DenseLayer(tl.layers.FlattenLayer(net), 2)
loss = tl.cost.cross_entropy(net.outputs, labels, name="loss")
step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, var_list=net.all_params)
feed = {images: np.random.rand(8, 6, 6, 1), labels: np.arange(8) % 2}
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    losses = [session.run([loss, step], feed)[0] for _ in range(3)]
    tl.files.save_npz(net.all_params, "weights.npz", session)
print(*losses)
