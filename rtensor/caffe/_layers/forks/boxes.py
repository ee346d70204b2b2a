"""What the layers that choose boxes share. A box is a row of left, top, right and bottom.

How many boxes they give depends on the data, so they run in NumPy, between the plans of the other layers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.caffe._errors import blaming, require
from rtensor.caffe._layer import Blobs, Layer

#: So many candidates are compared with each other at once.
_BLOCK = 128


class BoxLayer(Layer):
    """A function of its bottoms' arrays, without a gradient."""

    _bottom_counts: ClassVar[range]
    #: Those of its tops until the first pass.
    _first_shapes: ClassVar[Sequence[tuple[int, ...]]]

    def _check(self, *shapes: tuple[int, ...]) -> None:
        """Refuse settings or bottoms that do not fit."""
        raise NotImplementedError

    def _choose(self, *bottoms: Array) -> list[Array]:
        raise NotImplementedError

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self._label_bottoms = range(len(bottom))  # type: ignore[misc]
        with blaming(self._culprit):
            require(len(bottom) in self._bottom_counts, f"It cannot take {len(bottom)} bottoms.")
            require(0 < len(top) <= len(self._first_shapes), f"It cannot give {len(top)} tops.")
        self.reshape(bottom, top)
        for blob, shape in zip(top, self._first_shapes, strict=False):
            blob.reshape(shape)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        with blaming(self._culprit):
            self._check(*(blob.shape for blob in bottom))

    def forward(self, bottom: Blobs, top: Blobs) -> float:
        for blob in bottom:
            blob._data.expect()
        with blaming(self._culprit), np.errstate(all="ignore"):
            results = self._choose(*(blob._peek() for blob in bottom))
        for blob, values in zip(top, results, strict=False):
            blob._take(values)
        return 0.0


def around(centres: Any, sizes: Any) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)


def moved(boxes: Array, offsets: Array) -> Array:
    """Each box shifted by the first two offsets, in units of its size, and grown by the exponentials of the others."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    return around((boxes[:, :2] + boxes[:, 2:]) / 2 + offsets[:, :2] * sizes, np.exp(offsets[:, 2:]) * sizes)


def with_far_edges(boxes: Array) -> Array:
    """Boxes that name their last pixels, as boxes that end after them."""
    return boxes + np.array([0, 0, 1, 1], np.float32)


def best_first(scores: Array, most: int | None = None) -> Array:
    return np.argsort(-scores, stable=True)[:most]


def _overlaps(some: Array, others: Array) -> Any:
    """For each pair, the area of the intersection over that of the union."""
    (left, top, right, bottom), (left2, top2, right2, bottom2) = some.T[..., None], np.ascontiguousarray(others.T)
    widths = np.maximum(np.minimum(right, right2) - np.maximum(left, left2), 0)
    shared = widths * np.maximum(np.minimum(bottom, bottom2) - np.maximum(top, top2), 0)
    union = (right - left) * (bottom - top) + (right2 - left2) * (bottom2 - top2) - shared
    return np.where(shared > 0, shared / union, 0)


def suppress(boxes: Array, threshold: float, most: int | None = None, decay: float = 1) -> Array:
    """The indices of the boxes that overlap no earlier survivor by more than `threshold`.

    While it is above a half, each survivor multiplies the threshold by `decay`.
    """
    kept: list[int] = []
    for start in range(0, len(boxes), _BLOCK):
        block = boxes[start : start + _BLOCK]
        worst, among = _overlaps(boxes[kept], block).max(0, initial=0), _overlaps(block, block)
        for index in np.flatnonzero(worst <= threshold).tolist():
            if len(kept) == most:
                return np.array(kept, int)
            if worst[index] <= threshold:
                kept.append(start + index)
                np.maximum(worst, among[index], out=worst)
                threshold *= decay if threshold > 0.5 else 1
    return np.array(kept, int)


def detection_table(images: list[Array]) -> Array:
    """Rows of label, score and box for each image, as one blob whose rows start with the number of their image.

    If nothing was found at all, each image has one row of -1.
    """
    if not any(map(len, images)):
        images = [np.full((1, 6), -1)] * len(images)
    rows = [np.column_stack([np.full(len(found), number), found]) for number, found in enumerate(images)]
    return np.concatenate([np.empty((0, 7)), *rows], dtype=np.float32)[None, None]
