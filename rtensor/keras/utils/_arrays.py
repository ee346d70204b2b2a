"""Preparing arrays of data."""

from typing import Any

import numpy as np

from rtensor._engine.core.static import Array


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> Array:
    """A row for each class number, with a 1 in its column. A last axis of size 1 gives way to the rows."""
    classes = np.asarray(y).astype(int)
    classes = classes[..., 0] if classes.ndim > 1 and classes.shape[-1] == 1 else classes
    rows = np.zeros((*classes.shape, num_classes or classes.max() + 1), dtype)
    np.put_along_axis(rows, classes[..., None], 1, -1)
    return rows


def normalize(x: Any, axis: int = -1, order: Any = 2) -> Any:
    """An array scaled to a norm of 1 along an axis. Zeros stay."""
    norms = np.linalg.norm(x, order, axis, keepdims=True)
    return x / np.where(norms == 0, 1, norms)
