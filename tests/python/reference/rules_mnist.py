"""Batches of MNIST."""

import tempfile

import numpy as np

from reference.idx import write_mnist


def _batches(tf, count, size, shuffle=True, **options):
    with tempfile.TemporaryDirectory() as folder:
        write_mnist(folder)
        sets = tf.contrib.learn.datasets.mnist.read_data_sets(folder, validation_size=2, **options)
    if "seed" not in options and tf.get_default_graph().seed is None:
        np.random.seed(3)
    batches = [sets.train.next_batch(size, shuffle=shuffle) for _ in range(count)]
    return batches, sets.train.epochs_completed, [(x.num_examples, x.images, x.labels) for x in sets], np.random.rand()


def mnist_batches_follow_numpys_seed(tf):
    return _batches(tf, 5, 3, one_hot=True)


def mnist_batches_follow_the_graphs_seed(tf):
    tf.set_random_seed(777)
    return _batches(tf, 3, 7, reshape=False)


def mnist_batches_with_a_seed_of_their_own(tf):
    return _batches(tf, 2, 4, dtype=tf.uint8, seed=5), _batches(tf, 2, 4, shuffle=False)


def fake_mnist(tf):
    data = tf.contrib.learn.datasets.mnist.read_data_sets("nowhere", fake_data=True, one_hot=True).test
    images, labels = data.next_batch(2, fake_data=True)
    return data.num_examples, np.shape(images), labels
