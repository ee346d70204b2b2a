"""`input_data` of the MNIST tutorials: batches from IDX files on this machine. Nothing is downloaded."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from typing import IO, Any, NamedTuple

import numpy as np

from rtensor.core import dtypes
from rtensor.core.errors import NotFoundError
from rtensor.core.static import Array
from rtensor.formats.durable import op_errors
from rtensor.ops.seeds import get_seed

_FILES = [f"{part}-{kind}-ubyte" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]


def _read_idx(file: IO[bytes], rank: int) -> Array:
    """The bytes of an IDX file, gzipped or not, in the shape that its header gives."""
    data, name = file.read(), getattr(file, "name", "The file")
    print("Extracting", name)
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}") from None
    header = 4 + 4 * rank
    if len(data) < header or data[:4] != bytes([0, 0, 8, rank]):
        raise ValueError(f"{name} is not an IDX file of {'images' if rank == 3 else 'labels'}: it starts {data[:8]!r}.")
    shape = struct.unpack_from(f">{rank}I", data, 4)
    if math.prod(shape) != len(data) - header:
        raise ValueError(f"{name} is cut or damaged: it holds {len(data) - header} values for the shape {shape}.")
    return np.frombuffer(data, np.uint8, offset=header).reshape(shape)


def extract_images(f: IO[bytes]) -> Array:
    """The images of an open file, as bytes of shape [count, height, width, 1]."""
    return _read_idx(f, 3)[..., None]


def extract_labels(f: IO[bytes], one_hot: bool = False, num_classes: int = 10) -> Array:
    """The labels of an open file."""
    labels = _read_idx(f, 1)
    if one_hot and labels.max(initial=0) >= num_classes:
        name = getattr(f, "name", "The file")
        raise ValueError(f"{name} has the label {labels.max()}, but one_hot is for {num_classes} classes.")
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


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
        np.random.seed(get_seed(seed)[seed is not None])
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


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def _find(folder: str, name: str) -> str:
    for spelling in (f"{name}.gz", name, name.replace("-idx", ".idx")):  # the last is how some tools unpack it
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return path
    raise NotFoundError(
        None,
        None,
        f"There is no {name}.gz in {os.path.abspath(folder)}, and rtensor does not download data. Put these files of "
        f"MNIST or Fashion-MNIST in that folder, gzipped or not: {', '.join(f'{each}.gz' for each in _FILES)}.",
    )


def _read_pair(images: str, labels: str, one_hot: bool) -> tuple[Array, Array]:
    with op_errors("read MNIST"), open(images, "rb") as image_file, open(labels, "rb") as label_file:
        pair = extract_images(image_file), extract_labels(label_file, one_hot)
    if len(pair[0]) != len(pair[1]):
        raise ValueError(f"{images} has {len(pair[0])} images, but {labels} has {len(pair[1])} labels.")
    return pair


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
        paths = [_find(os.fsdecode(train_dir), name) for name in _FILES]
        train, test = _read_pair(paths[0], paths[1], one_hot), _read_pair(paths[2], paths[3], one_hot)
        if not 0 <= validation_size <= len(train[0]):
            raise ValueError(f"validation_size must be between 0 and {len(train[0])}, not {validation_size}.")
        parts = [[x[validation_size:] for x in train], [x[:validation_size] for x in train], test]
    return Datasets(*(DataSet(images, labels, fake_data, one_hot, dtype, reshape, seed) for images, labels in parts))


def load_mnist(train_dir: Any = "MNIST-data") -> Datasets:
    """`read_data_sets`, with its defaults."""
    return read_data_sets(train_dir)
