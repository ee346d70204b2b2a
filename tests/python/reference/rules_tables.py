"""Lookup tables and vocabularies."""

import os
import tempfile

import numpy as np


def a_table_from_a_file(tf):
    with tempfile.TemporaryDirectory() as folder, open(folder + "/text", "w") as file:
        print("2,2,yes,no\n1,0.5,2\n0,1.5,3", file=file, flush=True)
        return tuple(tf.contrib.learn.datasets.base.load_csv_with_header(file.name, int, np.float32, 0))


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


def a_table_exports_its_entries(tf):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
    with tf.Session() as session:
        session.run(table.initializer)
        return sorted(zip(*session.run(table.export())))


def a_saved_model_takes_its_vocabulary_along(tf):
    with tempfile.TemporaryDirectory() as folder:
        vocabulary, model = os.path.join(folder, "words.txt"), os.path.join(folder, "model")
        with open(vocabulary, "w") as file:
            file.write("a\nb\n")
        words = tf.placeholder(tf.string, [None])
        ids = tf.contrib.lookup.index_table_from_file(vocabulary).lookup(words)
        tf.saved_model.simple_save(tf.Session(), model, {"words": words}, {"ids": ids}, tf.tables_initializer())
        os.remove(vocabulary)
        with tf.Session(graph=tf.Graph()) as session:
            tf.saved_model.load(session, ["serve"], model)
            return session.run(ids.name, {words.name: ["b", "c"]})
