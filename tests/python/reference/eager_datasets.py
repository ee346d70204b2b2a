"""Datasets in eager mode."""

import numpy as np

from reference.harness import attempt


def iteration(tf):
    scale, weight = tf.constant([1.0, 2.0]), tf.Variable(3.0)
    rows = tf.data.Dataset.from_tensor_slices({"x": np.float32([[1, 2], [3, 4], [5, 6]]), "s": ["a", "b", "c"]})
    batches = rows.shuffle(3, 1).map(lambda row: (row["x"] * scale * weight, row["s"])).repeat(2).batch(4)
    return [[(x.numpy(), s.numpy()) for x, s in batches] for _ in range(2)]


def iterators(tf):
    numbers = tf.data.Dataset.range(2)
    found = []
    for iterator in (tf.contrib.eager.Iterator(numbers), numbers.make_one_shot_iterator()):
        found += [iterator.next().numpy(), iterator.get_next().numpy(), attempt(iterator.get_next), list(iterator)]
    return [found, attempt(numbers.make_initializable_iterator), numbers.reduce(np.int64(5), tf.add).numpy()]


def nested_functions_capture_eager_values(tf):
    offset, inner = tf.constant(10, tf.int64), tf.data.Dataset.range(2)
    nested = tf.data.Dataset.range(2).flat_map(lambda n: inner.map(lambda k: k + n * offset))
    words = tf.data.Dataset.from_tensors("a b").map(lambda line: tf.string_split([line]))
    return [[x.numpy() for x in nested], [x.values.numpy() for x in words]]
