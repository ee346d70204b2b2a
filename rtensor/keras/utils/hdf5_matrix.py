"""A dataset of an HDF5 file in the place of an array."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._formats.hdf5 import require_h5py


class HDF5Matrix:
    """The rows from `start` to `end` of a dataset, which are read when indexed, and passed through `normalizer`."""

    def __init__(
        self, datapath: Any, dataset: str, start: int = 0, end: int | None = None, normalizer: Any = None
    ) -> None:
        self.data = require_h5py().File(datapath, "r")[dataset]
        self.start, self.end, self.normalizer = start, len(self.data) if end is None else end, normalizer

    def __len__(self) -> int:
        return int(self.end - self.start)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            rows = range(self.start, self.end)[key]
            found = self.data[rows.start : rows.stop : rows.step]
        elif np.ndim(key) == 0:
            found = self.data[range(self.start, self.end)[key]]
        else:
            distinct, places = np.unique(key, return_inverse=True)  # HDF5 reads rows only in increasing order
            if distinct.size and not 0 <= distinct[0] <= distinct[-1] < len(self):
                raise IndexError(
                    f"Rows {distinct[0]} to {distinct[-1]} are not all among the {len(self)} that there are."
                )
            found = self.data[(distinct + self.start).tolist()][places]
        return found if self.normalizer is None else self.normalizer(found)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self[:1].shape[1:])

    @property
    def dtype(self) -> Any:
        return self[:1].dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)
