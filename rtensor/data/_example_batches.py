"""Datasets of batches: of parsed `Example` messages, and of rows that differ in shape."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtensor._engine.core.dtypes import bool as boolean
from rtensor._engine.core.dtypes import int64, string
from rtensor._engine.ops import constants, joining, logic, shapes
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data._file_datasets import TFRecordDataset
from rtensor.data._scanning import Transformation
from rtensor.data.dataset import Dataset
from rtensor.data.examples import parse_example
from rtensor.ragged.splits import checked


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    """Sparse batches of dense elements that fit in `row_shape`, where -1 is as large as the batch needs."""

    def listed(x: Any) -> SparseTensor:
        return SparseTensor(
            logic.where(constants.ones_like(x, boolean)), shapes.reshape(x, [-1]), shapes.shape(x, out_type=int64)
        )

    def widened(batch: SparseTensor) -> SparseTensor:
        wanted = joining.pad(convert(row_shape, int64), [[1, 0]], constant_values=-1)
        shape = logic.where(wanted < 0, batch.dense_shape, wanted)
        shape = checked(shape, batch.dense_shape <= shape, "An element is larger than row_shape.")
        return SparseTensor(batch.indices, batch.values, shape)

    return lambda dataset: dataset.map(listed).batch(batch_size).map(widened)


def parse_example_dataset(features: Mapping[str, Any], num_parallel_calls: int = 1) -> Transformation:
    """`parse_example` of each vector of serialized messages."""
    if not features:
        raise ValueError(f"There must be features to parse, but got {features!r}.")
    return lambda dataset: dataset.map(lambda batch: parse_example(batch, features), num_parallel_calls)


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: int,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] = TFRecordDataset,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    reader_num_threads: int | None = None,
    parser_num_threads: int | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Batches of features from files of `Example` messages; with `label_key`, pairs of those and the labels."""
    if label_key and label_key not in features:
        raise ValueError(f"The label_key {label_key!r} is none of the features.")
    files = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    records = files.interleave(lambda name: reader(name, *reader_args or ()), reader_num_threads or 1)
    if records.output_types == (string, string):
        records = records.map(lambda key, record: record)
    if shuffle:
        records = records.shuffle(shuffle_buffer_size, shuffle_seed)
    batches = records.repeat(num_epochs).batch(batch_size, drop_final_batch or num_epochs is None)
    parsed = batches.apply(parse_example_dataset(features, parser_num_threads or 1))
    return parsed.map(lambda batch: (batch, batch.pop(label_key))) if label_key else parsed
