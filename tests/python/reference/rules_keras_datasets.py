"""Keras's data sets of texts and of houses, on small files of their forms."""

import os
import tempfile
from unittest import mock

import numpy as np

from reference.harness import floats

TEXTS = np.array([[1, 5, 2], [7, 1], [3, 3, 9, 4], [2], [6, 8, 1, 1, 2]], object)


def _loaded(module, arrays, **options):
    """TensorFlow would download a file whose hash is not that of the real one."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "data.npz")
        np.savez(path, **arrays)
        with mock.patch.dict(module.load_data.__globals__, get_file=lambda *args, **kwargs: path):
            parts = module.load_data(path, **options)
    return [[np.asarray(row).tolist() for row in array] for part in parts for array in part]


def imdb(tf):
    arrays = {"x_train": TEXTS, "y_train": np.arange(5), "x_test": TEXTS[:3], "y_test": np.arange(3)}
    settings = {}, {"num_words": 9, "skip_top": 5, "seed": 1}, {"start_char": None, "oov_char": None, "index_from": 0}
    return [_loaded(tf.keras.datasets.imdb, arrays, **options) for options in settings]


def reuters(tf):
    return _loaded(tf.keras.datasets.reuters, {"x": TEXTS, "y": np.arange(5)}, maxlen=6, test_split=0.3)


def boston_housing(tf):
    return _loaded(tf.keras.datasets.boston_housing, {"x": floats(5, 2), "y": np.arange(5)})
