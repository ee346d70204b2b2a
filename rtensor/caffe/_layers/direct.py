"""Layers that work on the arrays of their blobs, between two plans."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np

from rtensor._formats import hdf5
from rtensor.caffe import _files
from rtensor.caffe._errors import blaming, require, show
from rtensor.caffe._layer import Blobs, Layer, register


@register
class FilterLayer(Layer):
    """The items of each bottom for which the last bottom is not 0. So the shapes of its tops depend on values."""

    _type_name = "Filter"

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self._choose(bottom, top, takes_all=True)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self._choose(bottom, top, takes_all=False)

    def _choose(self, bottom: Blobs, top: Blobs, takes_all: bool) -> None:
        with blaming(self._culprit):
            require(top and len(top) == len(bottom) - 1, "It needs a top for each bottom but the last.")
            require(set(top).isdisjoint(bottom), "It changes the shape, so it cannot work in place.")
            fits = all(blob.shape[:1] == (bottom[-1].count,) for blob in bottom)
            require(fits, f"Its last bottom {show(bottom[-1].shape)} needs one number for each item of the others.")
        self._chosen = np.flatnonzero(np.logical_or(bottom[-1]._peek(), takes_all))
        for source, blob in zip(bottom, top, strict=False):
            blob.reshape(len(self._chosen), source.shape[1:])

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        self.reshape(bottom, top)
        for source, blob in zip(bottom, top, strict=False):
            blob._take(source._peek()[self._chosen])
        return 0.0

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        for source, blob, is_wanted in zip(bottom, top, propagate_down, strict=False):
            if is_wanted:
                diff = np.zeros(source.shape, np.float32)
                diff[self._chosen] = blob._diff.peek().reshape(blob.shape)
                source._diff.write(diff)


@register
class HDF5OutputLayer(Layer):
    """Writes its bottoms as the datasets `data` and `label`. The first pass starts the file; later ones add rows."""

    _type_name = "HDF5Output"
    _is_started = False

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        path = self._definition.hdf5_output_param.file_name
        with blaming(self._culprit):
            require(len(bottom) == 2 and not top and path, "It needs two bottoms and a file_name, and gives no top.")
            _files.check_target("file_name", path, self._origin)
            require(
                hdf5.has_signature(path) or not os.path.lexists(path), f"It would replace {path}, which is not HDF5."
            )
        self._path = os.path.abspath(path)

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        with blaming(self._culprit):
            data, label = (blob._peek().reshape(blob._four_sizes()) for blob in bottom)
            require(len(data) == len(label), f"It got {len(data)} items, but {len(label)} labels.")
            batch = {"data": data, "label": label}
            if not self._is_started:
                with _files.writing_hdf5(self._path) as file:
                    for name, rows in batch.items():
                        file.create_dataset(name, data=rows, maxshape=(None, *rows.shape[1:]))
                self._is_started = True
                return 0.0
            with _files.optional_library("h5py").File(self._path, "r+") as file:
                fits = all(file[name].shape[1:] == rows.shape[1:] for name, rows in batch.items())
                require(fits, f"Its items have another shape than those in {self._path}.")
                for name, rows in batch.items():
                    file[name].resize((start := len(file[name])) + len(rows), axis=0)
                    file[name][start:] = rows
        return 0.0
