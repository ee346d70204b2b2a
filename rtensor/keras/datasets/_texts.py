"""What the data sets of texts share. A text is a list of the ranks of its words, by frequency."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.keras.datasets._files import located


def word_limit(num_words: int | None, options: dict[str, Any]) -> int | None:
    if unknown := options.keys() - {"nb_words"}:
        raise TypeError(f"load_data does not take the arguments {sorted(unknown)}.")
    limit: int | None = options.get("nb_words", num_words)
    return limit


def encoded(
    texts: Sequence[Any],
    labels: Array,
    num_words: int | None,
    skip_top: int,
    maxlen: int | None,
    start_char: int | None,
    oov_char: int | None,
    index_from: int,
) -> tuple[Array, Array, Array]:
    """The texts that are shorter than `maxlen` as an array of lists, their labels, and their earlier places."""
    start = [] if start_char is None else [start_char]
    places = np.flatnonzero([not maxlen or len(start) + len(text) < maxlen for text in texts])
    if not places.size:
        raise ValueError(f"No text is shorter than maxlen={maxlen}.")
    shifted = [start + [word + index_from for word in texts[place]] for place in places.tolist()]
    limit, result = num_words or max(max(text, default=0) for text in shifted), np.empty(len(places), object)
    for row, text in enumerate(shifted):
        known = [word if skip_top <= word < limit else oov_char for word in text]
        result[row] = known if oov_char is not None else [word for word in known if word is not None]
    return result, labels[places], places


def word_index(path: Any) -> dict[str, int]:
    index: dict[str, int] = json.loads(located(path, "a JSON file with the rank of each word").read_bytes())
    return index
