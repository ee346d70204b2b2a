"""`tf.keras.preprocessing.sequence`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor.keras import utils
from rtensor.keras._extras import borrowed
from rtensor.layers.arguments import one_of

__all__ = ["TimeseriesGenerator", "make_sampling_table", "pad_sequences", "skipgrams"]

make_sampling_table = borrowed("keras_preprocessing.sequence", "make_sampling_table")
skipgrams = borrowed("keras_preprocessing.sequence", "skipgrams")


class TimeseriesGenerator(borrowed("keras_preprocessing.sequence", "TimeseriesGenerator"), utils.Sequence):  # type: ignore[misc]
    """Batches of windows of `length` steps of `data`, each with the target that follows it."""


def pad_sequences(
    sequences: Sequence[Any],
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> Array:
    """One array of sequences of different lengths. "pre" pads or cuts each at its start, and "post" at its end."""
    pads_start = one_of("padding", padding, "pre", "post") == "pre"
    cuts_start = one_of("truncating", truncating, "pre", "post") == "pre"
    length = max(map(len, sequences), default=0) if maxlen is None else maxlen
    item_shape = next((np.shape(sequence[0]) for sequence in sequences if len(sequence)), ())
    padded = np.full((len(sequences), length, *item_shape), value, dtype)
    for row, sequence in zip(padded, sequences, strict=True):
        if count := min(len(sequence), length):
            kept = np.asarray(sequence[-count:] if cuts_start else sequence[:count], dtype)
            row[slice(-count, None) if pads_start else slice(count)] = kept
    return padded


declare_names(__name__)
