"""What `tf.data` shows."""

from typing import Any

from rtensor.data._file_datasets import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from rtensor.data._options import Options
from rtensor.data._structure import Elements
from rtensor.data.dataset import Dataset
from rtensor.data.iterators import Iterator, make_initializable_iterator, make_one_shot_iterator

__all__ = [
    "Dataset",
    "FixedLengthRecordDataset",
    "Iterator",
    "Options",
    "TFRecordDataset",
    "TextLineDataset",
    "get_output_classes",
    "get_output_shapes",
    "get_output_types",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]


def get_output_types(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_types


def get_output_shapes(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_shapes


def get_output_classes(dataset_or_iterator: Elements) -> Any:
    return dataset_or_iterator.output_classes
