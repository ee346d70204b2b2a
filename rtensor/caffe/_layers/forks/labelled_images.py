"""SegNet's data layer, which reads a label for every pixel."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.caffe import _files
from rtensor.caffe._errors import blaming, require, show
from rtensor.caffe._fillers import generator, in_order
from rtensor.caffe._images import Augmenter, decode_image
from rtensor.caffe._layer import register
from rtensor.caffe._layers.sources import _batch_size, _Batches, _Reader


def _pair(settings: Any, line: str) -> tuple[Array, Array]:
    """The image and the labels that a line names, resized, mirrored and cropped alike."""
    paths, size = [settings.root_folder + name for name in line.split()], (settings.new_height, settings.new_width)
    require(len(paths) == 2, "It must name an image and its labels.")
    image, labels, random = decode_image(paths[0], settings.is_color, size), decode_image(paths[1], False), generator()
    if settings.new_height:  # no label is a blend of two
        rows, columns = (np.arange(new) * old // new for old, new in zip(labels.shape[1:], size, strict=True))
        labels = labels[:, rows[:, None], columns]
    sizes = image.shape[1:]
    require(labels.shape[1:] == sizes, f"The image is {show(sizes)}, but its labels are {show(labels.shape[1:])}.")
    both = np.concatenate([image, labels])
    if settings.mirror and random.integers(2):
        both = both[..., ::-1]
    if settings.crop_height:
        crop = settings.crop_height, settings.crop_width
        require(np.all(np.less_equal(crop, sizes)), f"The image {show(sizes)} is smaller than the crop {show(crop)}.")
        top, left = random.integers(np.subtract(sizes, crop) + 1)
        both = both[:, top : top + crop[0], left : left + crop[1]]
    return both[:-1], both[-1:]


def _pairs(settings: Any) -> Iterator[tuple[Array, Array]]:
    lines = _files.read_list(settings.source)
    while True:
        for line in (lines[index] for index in in_order(len(lines), settings.shuffle)):
            with blaming(f"The line {line!r} of {settings.source}"):
                pair = _pair(settings, line)
            yield pair


@register
class DenseImageDataLayer(_Reader):
    """Each line of `source` names an image, and a grey one that holds its labels."""

    _type_name = "DenseImageData"

    def _read(self) -> _Batches:
        settings, transform = self._definition.dense_image_data_param, self._definition.transform_param
        for stem in ("new", "crop"):
            is_whole = bool(getattr(settings, f"{stem}_height")) == bool(getattr(settings, f"{stem}_width"))
            require(is_whole, f"Give both {stem}_height and {stem}_width, or neither.")
        require(not (transform.mirror or transform.crop_size), "Its transform_param cannot mirror or crop the labels.")
        augment, size = Augmenter(transform, is_training=False), _batch_size(settings)
        pairs = itertools.islice(_pairs(settings), int(generator().integers(settings.rand_skip or 1)), None)
        while True:
            images, labels = zip(*itertools.islice(pairs, size), strict=True)
            yield augment(images), np.array(labels, np.float32)
