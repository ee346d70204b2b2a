"""`tf.keras.datasets.imdb`."""

from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located, shuffled
from rtensor.keras.datasets._pickles import archived_arrays
from rtensor.keras.datasets._texts import encoded, word_index, word_limit

__all__ = ["get_word_index", "load_data"]


def load_data(
    path: Any = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    **kwargs: Any,
) -> Split:
    """Reviews of films, and whether they are good. It seeds NumPy, as TensorFlow's does.

    A word is its rank plus `index_from`. One below `skip_top`, or from `num_words` up, becomes `oov_char`.
    """
    names = "x_train", "y_train", "x_test", "y_test"
    arrays = archived_arrays(located(path, f"a NumPy archive of {', '.join(names)}"), *names)
    np.random.seed(seed)
    (train, train_labels), (test, test_labels) = shuffled(*arrays[:2]), shuffled(*arrays[2:])
    options = word_limit(num_words, kwargs), skip_top, maxlen, start_char, oov_char, index_from
    x, y, places = encoded([*train, *test], np.concatenate([train_labels, test_labels]), *options)
    is_train = places < len(train)
    return (x[is_train], y[is_train]), (x[~is_train], y[~is_train])


def get_word_index(path: Any = "imdb_word_index.json") -> dict[str, int]:
    """The rank of each word."""
    return word_index(path)


declare_names(__name__)
