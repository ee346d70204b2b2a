"""Triangular matrices to and from the vectors of their entries, in TensorFlow's spiral order."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import convert
from rtensor._engine.ops.gathering import gather
from rtensor._engine.ops.joining import concat
from rtensor._engine.ops.matrices import matrix_band_part
from rtensor._engine.ops.shapes import reshape, shape


def _places(size: int, upper: bool) -> Array:
    """For each element in the triangle of a matrix, its place in the vector."""
    entries = np.arange(size * (size + 1) // 2)
    parts = [entries, entries[size:][::-1]] if upper else [entries[size:], entries[::-1]]
    return np.concatenate(parts).reshape(size, size)


def _last_size(x: Tensor) -> int:
    if not x._dims or x._dims[-1] is None:
        raise ValueError(f"The size of the last axis must be known, but the shape is {x.shape}.")
    return x._dims[-1]


def fill_triangular(x: Any, upper: bool = False, name: str | None = None) -> Tensor:
    """A triangular matrix from each vector of `n * (n + 1) / 2` entries."""
    with name_scope(name, "fill_triangular", [x]):
        count = _last_size(x := convert(x))
        size = math.isqrt(2 * count)
        if size * (size + 1) != 2 * count:
            raise ValueError(f"{count} entries do not fill a triangle.")
        return matrix_band_part(gather(x, _places(size, upper), axis=-1), *((0, -1) if upper else (-1, 0)))


def fill_triangular_inverse(x: Any, upper: bool = False, name: str | None = None) -> Tensor:
    """The vectors that `fill_triangular` turns into these matrices."""
    with name_scope(name, "fill_triangular_inverse", [x]):
        size = _last_size(x := convert(x))
        rows, columns = np.triu_indices(size) if upper else np.tril_indices(size)
        positions = (rows * size + columns)[np.argsort(_places(size, upper)[rows, columns])]
        return gather(reshape(x, concat([shape(x)[:-2], [size * size]], 0)), positions, axis=-1)
