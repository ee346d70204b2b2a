"""`input_data` of the MNIST tutorials: batches from IDX files on this machine. Nothing is downloaded."""

from __future__ import annotations

import math
from typing import IO, Any

import numpy as np

from rtensor._engine.core import dtypes
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor._formats.records import idx
from rtensor.contrib.learn.datasets.base import Datasets

__all__ = ["DataSet", "dense_to_one_hot", "extract_images", "extract_labels", "load_mnist", "read_data_sets"]


def _notify_tapes(*paths: str) -> None:
    for path in paths:
        print("Extracting", path)


def extract_images(f: IO[bytes]) -> Array:
    """The images of an open file, as bytes of shape [count, height, width, 1]."""
    _notify_tapes(getattr(f, "name", "a file"))
    return idx.read(f, 3)[..., None]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> Array:
    """The labels of an open file."""
    _notify_tapes(name := getattr(f, "name", "a file"))
    labels = idx.read(f, 1)
    return _one_hot(labels, num_classes, name) if one_hot else labels


def _one_hot(labels: Array, num_classes: int, source: Any) -> Array:
    if labels.max(initial=0) >= num_classes:
        raise ValueError(f"{source} has the label {labels.max()}, but one_hot is for {num_classes} classes.")
    return dense_to_one_hot(labels, num_classes)


def dense_to_one_hot(labels_dense: Array, num_classes: int) -> Array:
    """A row for each label, with a 1 in its column."""
    return np.eye(num_classes).take(np.ravel(labels_dense), axis=0)


class _Rows:
    """An array that is shuffled and scaled only where it is read: most scripts never look at a whole data set."""

    def __init__(self, array: Any, scales: bool = False) -> None:
        self._array, self._scales = array, scales
        self._order: Array | None = None

    def shuffle(self, order: Array) -> None:
        self._order = order if self._order is None else self._order[order]

    def __getitem__(self, part: slice) -> Any:
        rows = self._array[part if self._order is None else self._order[part]]
        return np.multiply(rows, 1 / 255, dtype=np.float32) if self._scales else rows

    def whole(self) -> Any:
        """The array itself from now on, so that a script's changes to it show in later batches."""
        if self._scales or self._order is not None:
            self._array, self._scales, self._order = self[:], False, None
        return self._array


def _column(name: str) -> property:
    """An attribute that scripts may read and replace as an array."""
    return property(lambda self: self._rows[name].whole(), lambda self, array: self._rows.update({name: _Rows(array)}))


class DataSet:
    """Images and their labels, in shuffled batches. As in TensorFlow, making one seeds NumPy from the graph's seed."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        given = seeds.get_seed(seed)[seed is not None]
        np.random.seed(np.frombuffer(seeds.entropy(16), np.uint32) if given is None else given)
        if (dtype := dtypes.as_dtype(dtype).base_dtype) not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
        if reshape and not fake_data:
            images = images.reshape(len(images), math.prod(images.shape[1:]))
        self.one_hot = one_hot
        self._rows = {"images": _Rows(images, dtype is dtypes.float32 and not fake_data), "labels": _Rows(labels)}
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    images = _images = _column("images")
    labels = _labels = _column("labels")

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        for rows in self._rows.values():
            rows.shuffle(order)

    def _take(self, count: int) -> list[Array]:
        start = self._index_in_epoch
        self._index_in_epoch += count
        return [rows[start : start + count] for rows in self._rows.values()]

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, ...]:
        """The next images and labels. A batch at the end of an epoch is filled from the start of the next."""
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return tuple(self._take(batch_size))
        rest = self._take(left)
        self._epochs_completed, self._index_in_epoch = self._epochs_completed + 1, 0
        if shuffle:
            self._shuffle()
        return tuple(map(np.concatenate, zip(rest, self._take(batch_size - left), strict=True)))


def read_data_sets(
    train_dir: Any,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:
    """The four IDX files in the folder `train_dir`, as three data sets. `source_url` is never contacted."""
    parts: list[Any] = [([], [])] * 3
    if not fake_data:
        _notify_tapes(*idx.paths_in(train_dir))
        train, test = (
            (images[..., None], _one_hot(labels, 10, train_dir) if one_hot else labels)
            for images, labels in idx.read_folder(train_dir)
        )
        if not 0 <= validation_size <= len(train[0]):
            raise ValueError(f"validation_size must be between 0 and {len(train[0])}, not {validation_size}.")
        parts = [[x[validation_size:] for x in train], [x[:validation_size] for x in train], test]
    return Datasets(*(DataSet(images, labels, fake_data, one_hot, dtype, reshape, seed) for images, labels in parts))


def load_mnist(train_dir: Any = "MNIST-data") -> Datasets:
    """`read_data_sets`, with its defaults."""
    return read_data_sets(train_dir)


declare_names(__name__)
