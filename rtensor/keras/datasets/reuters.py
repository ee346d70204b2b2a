"""`tf.keras.datasets.reuters`."""

from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located, shuffled, split
from rtensor.keras.datasets._pickles import archived_arrays
from rtensor.keras.datasets._texts import encoded, word_index, word_limit

__all__ = ["get_word_index", "load_data"]


def load_data(
    path: Any = "reuters.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    test_split: float = 0.2,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    **kwargs: Any,
) -> Split:
    """Newswires and their topics. The arguments are those of `imdb.load_data`."""
    arrays = archived_arrays(located(path, "a NumPy archive of x and y"), "x", "y")
    np.random.seed(seed)
    texts, topics = shuffled(*arrays)
    x, y, _ = encoded(
        list(texts), topics, word_limit(num_words, kwargs), skip_top, maxlen, start_char, oov_char, index_from
    )
    return split(x, y, test_split)


def get_word_index(path: Any = "reuters_word_index.json") -> dict[str, int]:
    """The rank of each word."""
    return word_index(path)


declare_names(__name__)
