"""`tf.contrib.data`: the older home of `tf.data.experimental`."""

from rtensor.core.missing import missing_name
from rtensor.data.experimental import (
    AUTOTUNE,
    CsvDataset,
    bucket_by_sequence_length,
    enumerate_dataset,
    group_by_window,
    ignore_errors,
    map_and_batch,
    parallel_interleave,
    shuffle_and_repeat,
    unbatch,
)

__all__ = [
    "AUTOTUNE",
    "CsvDataset",
    "bucket_by_sequence_length",
    "enumerate_dataset",
    "group_by_window",
    "ignore_errors",
    "map_and_batch",
    "parallel_interleave",
    "shuffle_and_repeat",
    "unbatch",
]

__getattr__ = missing_name(__name__)
