"""The layers that bring data into a net."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.dtypes import float32
from rtensor._engine.core.static import Array
from rtensor._engine.core.values import cast_array
from rtensor.caffe import _files, _lmdb
from rtensor.caffe._errors import blaming, require, show
from rtensor.caffe._fillers import generator, get_filler, in_order
from rtensor.caffe._images import Augmenter, decode_datum, decode_image, read_labelled_list
from rtensor.caffe._layer import Blobs, Layer, register
from rtensor.caffe.proto import caffe_pb2

_Batches = Iterator[Sequence[Array]]


def _for_each_top(values: Sequence[Any], top: Blobs, field: str) -> list[Any]:
    require(len(values) in (1, len(top)), f"It needs one {field}, or one for each of its {len(top)} tops.")
    return list(values) * (len(top) // len(values))


class Source(Layer):
    """A layer without bottoms."""

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        with blaming(self._culprit):
            require(top and not bottom, "It needs a top, and takes no bottom.")
            self._open(top)

    def _open(self, top: Blobs) -> None:
        """Get ready to fill the tops, and give them their shapes."""
        raise NotImplementedError


@register
class InputLayer(Source):
    """Tops that the caller fills."""

    _type_name = "Input"

    def _open(self, top: Blobs) -> None:
        if shapes := self._definition.input_param.shape:
            for blob, shape in zip(top, _for_each_top(shapes, top, "shape"), strict=True):
                blob.reshape(shape.dim)


@register
class DummyDataLayer(Source):
    """Tops that fillers fill: constant ones once, and the others at each pass."""

    _type_name = "DummyData"

    def _open(self, top: Blobs) -> None:
        settings, older = self._definition.dummy_data_param, ("num", "channels", "height", "width")
        if any(getattr(settings, field) for field in older):
            require(not settings.shape, f"Give shape, or {', '.join(older)}, not both.")
            shapes = list(zip(*(_for_each_top(getattr(settings, field), top, field) for field in older), strict=True))
        else:
            shapes = [shape.dim for shape in _for_each_top(settings.shape, top, "shape")]
        self._fillers = _for_each_top(settings.data_filler or [caffe_pb2.FillerParameter()], top, "data_filler")
        for blob, shape, filler in zip(top, shapes, self._fillers, strict=True):
            blob.reshape(shape)
            get_filler(filler).fill(blob)

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        for blob, filler in zip(top, self._fillers, strict=True):
            if filler.type != "constant":
                get_filler(filler).fill(blob)
        return 0.0


class _Reader(Source):
    """Fills its tops with one batch after another, and starts again at the end."""

    _batches: _Batches | None = None

    def _open(self, top: Blobs) -> None:
        batches = self._read()
        first = next(batches)
        require(len(top) <= len(first), f"It cannot give {len(top)} tops.")
        for blob, values in zip(top, first, strict=False):
            blob.reshape(values.shape)
        self._batches = itertools.chain([first], batches)

    def _read(self) -> _Batches:
        raise NotImplementedError

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        with blaming(self._culprit):
            batch = next(self._batches or iter(()), None)
            require(
                batch,
                "It has no data. Call net.set_input_arrays first." if self._batches is None else "It failed earlier.",
            )
        for blob, values in zip(top, batch or (), strict=False):
            blob._take(values)
        return 0.0


def _batch_size(settings: Any) -> int:
    require(settings.batch_size, "It needs a positive batch_size.")
    return int(settings.batch_size)


@register
class MemoryDataLayer(_Reader):
    """Batches of the arrays that `Net.set_input_arrays` gives it."""

    _type_name = "MemoryData"

    def _open(self, top: Blobs) -> None:
        settings = self._definition.memory_data_param
        self._shape = (settings.batch_size, settings.channels, settings.height, settings.width)
        require(all(self._shape) and len(top) == 2, "It needs two tops, a batch_size, channels, height and width.")
        top[0].reshape(self._shape)
        top[1].reshape(settings.batch_size)

    def reset(self, data: Any, labels: Any) -> None:
        """Start on these arrays. If they are float32, later changes to them count."""
        data, labels, (size, *item) = cast_array(data, float32), cast_array(labels, float32), self._shape
        with blaming(self._culprit):
            require(list(data.shape[1:]) == item, f"It needs items of shape {show(item)}, not {show(data.shape[1:])}.")
            require(labels.size == len(data), f"It got {len(data)} items, but {labels.size} labels.")
            require(len(data) and len(data) % size == 0, f"{len(data)} items do not make whole batches of {size}.")
        self._batches = (
            (data[start : start + size].copy(), labels[start : start + size].reshape(size, 1, 1, 1).copy())
            for start in itertools.cycle(range(0, len(data), size))
        )


@register
class HDF5DataLayer(_Reader):
    """Rows of the datasets that have the names of its tops, from the files that `source` lists."""

    _type_name = "HDF5Data"

    def _read(self) -> _Batches:
        settings = self._definition.hdf5_data_param
        require(not self._definition.HasField("transform_param"), "It takes no transform_param.")
        size, pieces = _batch_size(settings), []
        missing = size
        lines = _files.read_list(settings.source)  # as in Caffe, a line may list several files
        for columns in self._files([x for line in lines for x in ([line] if os.path.exists(line) else line.split())]):
            rows = in_order(len(columns[0]), settings.shuffle)
            while taken := list(itertools.islice(rows, missing)):
                pieces.append([column.take(taken, axis=0) for column in columns])
                if not (missing := missing - len(taken)):
                    yield [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
                    pieces, missing = [], size

    def _files(self, paths: Sequence[str]) -> _Batches:
        loaded, columns = None, []
        while True:
            for path in (paths[index] for index in in_order(len(paths), self._definition.hdf5_data_param.shuffle)):
                if path != loaded:
                    with _files.reading_hdf5(path) as file:
                        loaded, columns = path, [_files.floats(file, file.root, name) for name in self._definition.top]
                    lengths = {len(column) if column.ndim else 0 for column in columns}
                    require(
                        len(lengths) == 1 and 0 not in lengths, f"The datasets of {path} are empty or differ in rows."
                    )
                yield columns


class _ImageReader(_Reader):
    """Images that go through `transform_param`, and their labels."""

    def _in_batches(self, items: Iterator[tuple[Array, int]], size: int) -> _Batches:
        augment = Augmenter(self._definition.transform_param, is_training=self.phase == caffe_pb2.TRAIN)
        while True:
            images, labels = zip(*itertools.islice(items, size), strict=True)
            yield augment(images), np.array(labels, np.float32)


@register
class DataLayer(_ImageReader):
    """The `Datum` messages of an LMDB database."""

    _type_name = "Data"

    def _read(self) -> _Batches:
        settings, transform = self._definition.data_param, self._definition.transform_param
        require(settings.backend == settings.LMDB, "rtensor reads LMDB, not LevelDB. Set `backend: LMDB`.")
        size = _batch_size(settings)
        is_color = transform.force_color or (False if transform.force_gray else None)
        return self._in_batches(self._items(settings.source, size, is_color), size)

    @staticmethod
    def _items(source: str, batch_size: int, is_color: bool | None) -> Iterator[tuple[Array, int]]:
        while True:
            for number, record in enumerate(_lmdb.read(source, batch_size), 1):
                with blaming(f"Record {number} of {source}"):
                    datum = _files.parse_binary(caffe_pb2.Datum, record, "It")
                    item = decode_datum(datum, is_color), datum.label
                yield item


@register
class ImageDataLayer(_ImageReader):
    """The image files that `source` lists, each with its label after a space."""

    _type_name = "ImageData"

    def _read(self) -> _Batches:
        settings = self._definition.image_data_param
        require(
            bool(settings.new_height) == bool(settings.new_width), "Give both new_height and new_width, or neither."
        )
        skipped = int(generator().integers(settings.rand_skip or 1))
        return self._in_batches(itertools.islice(self._items(settings), skipped, None), _batch_size(settings))

    @staticmethod
    def _items(settings: Any) -> Iterator[tuple[Array, int]]:
        lines, size = read_labelled_list(settings.source), (settings.new_height, settings.new_width)
        while True:
            for name, label in (lines[index] for index in in_order(len(lines), settings.shuffle)):
                with blaming(f"The image {name!r} of {settings.source}"):
                    item = decode_image(settings.root_folder + name, settings.is_color, size), label
                yield item
