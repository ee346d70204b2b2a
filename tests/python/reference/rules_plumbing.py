"""Files, MNIST batches, vocabularies and hyperparameters."""

import os
import tempfile

import numpy as np

from reference.harness import attempt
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


def vocabularies(tf):
    documents = ["the cat, the HTTPServer", "a cat-flap isn't theCat", "", "the a cat b b"]
    found = []
    for least in (0, 1):
        processor = tf.contrib.learn.preprocessing.VocabularyProcessor(4, least)
        rows = list(processor.fit_transform(documents))
        with tempfile.TemporaryDirectory() as folder:
            processor.save(os.path.join(folder, "vocab"))
            again = processor.restore(os.path.join(folder, "vocab"))
        words = again.vocabulary_
        found += [rows, list(again.reverse(rows)), list(again.transform(["dog cat"])), len(words), words._mapping]
    return found


def hyperparameters(tf):
    values = tf.contrib.training.HParams(rate=0.1, sizes=[1], name="a", deep=False, count=2)
    values.parse("rate=1,sizes=[3, 4],name=two words,deep=true").parse_json('{"count": 5}')
    mistakes = [attempt(values.parse, text) for text in ("count=1.5", "other=1", "rate=[1]", "count=1,count=2", "=")]
    mistakes += [attempt(values.set_hparam, *pair) for pair in (("count", "3"), ("deep", 1), ("sizes", 1))]
    return values.values(), str(values), values.to_json(sort_keys=True), values.get("other", 7), mistakes


def reading_and_writing_files(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "a.txt")
        with tf.gfile.GFile(path, "w") as file:
            file.write("é\r\n")
            file.write(b"two")
            refusals = [attempt(file.read)]
        with tf.gfile.Open(path, "a") as file:
            file.write("\nthree")
        file = tf.gfile.FastGFile(path, "rb")
        pieces = [file.read(2), file.readline(), file.tell(), file.seek(-2, 2), file.read(), file.size()]
        refusals += [attempt(file.write, "x"), attempt(tf.gfile.GFile, path, "x")]
        return list(tf.gfile.GFile(path)), pieces, refusals, attempt(tf.gfile.GFile(path + "x").read)


def moving_files_about(tf):
    gfile = tf.gfile
    with tempfile.TemporaryDirectory() as top:
        inner, first, second = (os.path.join(top, name) for name in ("a/b", "a/one.txt", "a/b/two.txt"))
        gfile.MakeDirs(inner)
        gfile.MkDir(inner)
        with gfile.GFile(first, "w") as file:
            file.write("text")
        gfile.Copy(first, second)
        seen = [attempt(move, first, second) for move in (gfile.Copy, gfile.Rename)]
        seen += [[(path[len(top) :], *rest) for path, *rest in gfile.Walk(top, order)] for order in (True, False)]
        gfile.Rename(first, second, overwrite=True)
        seen += [gfile.Exists(first), gfile.IsDirectory(inner), gfile.ListDirectory(inner), gfile.Stat(second).length]
        seen += [[path[len(top) :] for path in gfile.Glob(top + "/*/*/*.txt")]]
        gfile.DeleteRecursively(inner)
        calls = (gfile.Remove, gfile.Stat, gfile.ListDirectory, gfile.DeleteRecursively, gfile.MkDir)
        return seen, [attempt(call, second) for call in calls], attempt(gfile.Exists, "other://x")


def checking_gradients(tf):
    x, y = tf.constant([[0.5, -1.0]], tf.float64), tf.constant([2.0], tf.float64)
    with tf.Session().as_default():
        pair = tf.test.compute_gradient(x, (1, 2), tf.concat([x * x, x * y], 1), (1, 4), np.float64([[1, 3]]))
        wrong = tf.test.compute_gradient_error([x, y], [(1, 2), (1,)], 3 * tf.stop_gradient(x) + x + y, (1, 2))
    return pair, round(float(wrong), 6)
