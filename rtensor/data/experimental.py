"""`tf.data.experimental`, which `tf.contrib.data` shows too. The transformations are for `Dataset.apply`."""

from collections.abc import Callable
from typing import Any, TypeAlias

from rtensor._engine.core.namespaces import declare_names
from rtensor.data._file_datasets import CsvDataset
from rtensor.data._grouping import bucket_by_sequence_length, group_by_window
from rtensor.data._sql import SqlDataset
from rtensor.data._transforms import AUTOTUNE
from rtensor.data.csv_batches import make_csv_dataset
from rtensor.data.dataset import Dataset, made

__all__ = [
    "AUTOTUNE",
    "CsvDataset",
    "SqlDataset",
    "bucket_by_sequence_length",
    "enumerate_dataset",
    "group_by_window",
    "ignore_errors",
    "make_csv_dataset",
    "map_and_batch",
    "parallel_interleave",
    "prefetch_to_device",
    "shuffle_and_repeat",
    "unbatch",
]

_Transformation: TypeAlias = Callable[[Dataset], Dataset]


def enumerate_dataset(start: int = 0) -> _Transformation:
    return lambda dataset: dataset.enumerate(start)


def ignore_errors() -> _Transformation:
    """Drop each element whose making failed."""
    return lambda dataset: made("IgnoreErrorsDataset", dataset.element_spec, dataset)


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: int,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    num_parallel_calls: int | None = None,
) -> _Transformation:
    return lambda dataset: dataset.map(map_func, num_parallel_calls or 1).batch(batch_size, drop_remainder)


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: int,
    block_length: int = 1,
    sloppy: bool = False,
    buffer_output_elements: int | None = None,
    prefetch_input_elements: int | None = None,
) -> _Transformation:
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def prefetch_to_device(device: str, buffer_size: int | None = None) -> _Transformation:
    """The same elements. A run copies each to the device that uses it."""
    return lambda dataset: dataset.prefetch(AUTOTUNE if buffer_size is None else buffer_size)


def shuffle_and_repeat(buffer_size: int, count: int | None = None, seed: int | None = None) -> _Transformation:
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def unbatch() -> _Transformation:
    return Dataset.unbatch


declare_names(__name__)
