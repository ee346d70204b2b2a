"""Softmax regression on Fashion-MNIST, or on any images in MNIST's IDX files.

Each run goes on from the last checkpoint, saves after every epoch, and reports the accuracy on the test images.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from tqdm import tqdm

import rtensor as tf

CLASSES, BATCH = 10, 100


def read_idx(path):
    """A gzipped array of bytes. Its fourth byte is the rank, and the sizes follow."""
    data = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def read_examples(folder, part):
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz")
    return images.reshape(len(images), -1), read_idx(folder / f"{part}-labels-idx1-ubyte.gz")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
parser.add_argument("data", nargs="?", type=Path, default="/usr/share/datasets/fashion-mnist", help="the IDX folder")
parser.add_argument("--checkpoints", type=Path, default="softmax-model", help="where to save, and to resume from")
parser.add_argument("--epochs", type=int, default=5, help="how many more epochs to train")
options = parser.parse_args()
try:
    train_images, train_labels = read_examples(options.data, "train")
    test_images, test_labels = read_examples(options.data, "t10k")
except FileNotFoundError as error:
    parser.error(f"there is no {error.filename}. On Debian or Ubuntu: apt-get install dataset-fashion-mnist")

images = tf.placeholder(tf.uint8, [None, train_images.shape[1]])
labels = tf.placeholder(tf.int64, [None])
weights = tf.get_variable("weights", [train_images.shape[1], CLASSES], initializer=tf.zeros_initializer())
biases = tf.get_variable("biases", [CLASSES], initializer=tf.zeros_initializer())
logits = tf.matmul(tf.to_float(images) / 255, weights) + biases
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
accuracy = tf.reduce_mean(tf.to_float(tf.equal(tf.argmax(logits, 1), labels)))
train = tf.train.AdamOptimizer().minimize(loss)
epochs_done = tf.Variable(0, trainable=False, name="epochs_done")
finish_epoch = epochs_done.assign_add(1)
saver = tf.train.Saver()

with tf.Session() as sess:
    checkpoint = tf.train.latest_checkpoint(str(options.checkpoints))
    if checkpoint:
        saver.restore(sess, checkpoint)
        print(f"resumed after epoch {sess.run(epochs_done)}")
    else:
        sess.run(tf.global_variables_initializer())

    for _ in range(options.epochs):
        # The order depends only on the epoch, so a run that is resumed ends just as one that never stopped.
        epoch = sess.run(epochs_done) + 1
        order = np.random.RandomState(epoch).permutation(len(train_images))
        for start in tqdm(range(0, len(order), BATCH), f"epoch {epoch}", unit="batch"):
            batch = order[start : start + BATCH]
            sess.run(train, {images: train_images[batch], labels: train_labels[batch]})
        sess.run(finish_epoch)
        saver.save(sess, str(options.checkpoints / "model"))

    print(f"test accuracy {sess.run(accuracy, {images: test_images, labels: test_labels}):.4f}")
