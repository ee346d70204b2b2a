"""Images as Caffe's data layers have them: channels first, in the order blue, green, red."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.caffe import _files
from rtensor.caffe._errors import CaffeError, require, show
from rtensor.caffe._fillers import generator
from rtensor.caffe.io import datum_to_array, resize_image
from rtensor.caffe.proto import caffe_pb2


def read_labelled_list(path: str) -> list[tuple[str, int]]:
    """Each line has the name of an image, and its label after a space or a tab. In a list of names alone, all are 0."""
    lines, items = _files.read_list(path), []
    if all(len(line.split()) == 1 for line in lines):
        return [(line, 0) for line in lines]
    for line in lines:
        if not (match := re.fullmatch(r"(.*\S)\s+([-+]?\d{1,9})(\.0*)?", line)):
            raise CaffeError(f"The line {line!r} of {path} needs the name of an image, a space and a whole number.")
        items.append((match[1], int(match[2])))
    return items


def decode_image(file: str | io.BytesIO, is_color: bool | None, size: tuple[int, int] = (0, 0)) -> Array:
    """As bytes. With `None`, it is grey only if the file is."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file) as opened:
            opened.draft("L" if is_color is False else None, None)  # a JPEG holds its grey image
            image = opened if is_color is None else ImageOps.exif_transpose(opened)  # as OpenCV does
            if image.mode.startswith("I;16"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            is_grey = image.mode in ("1", "L") if is_color is None else not is_color
            pixels = np.atleast_3d(image.convert("L" if is_grey else "RGB"))
    except (Image.DecompressionBombError, OSError, SyntaxError, ValueError) as error:
        raise CaffeError(error) from None
    if min(size) > 0:
        pixels = np.rint(resize_image(pixels, size)).astype(np.uint8)
    return pixels.transpose(2, 0, 1)[::-1]


def decode_datum(datum: Any, is_color: bool | None = None) -> Array:
    if datum.encoded:
        return decode_image(io.BytesIO(datum.data), is_color)
    shape, count = (datum.channels, datum.height, datum.width), len(datum.data or datum.float_data)
    require(min(shape) > 0 and math.prod(shape) == count, f"A Datum of shape {shape} holds {count} numbers.")
    return datum_to_array(datum)


class Augmenter:
    """Makes a batch of images, by a `TransformationParameter`."""

    def __init__(self, settings: Any, is_training: bool) -> None:
        require(not (settings.mean_file and settings.mean_value), "Give mean_file or mean_value, not both.")
        require(not (settings.force_color and settings.force_gray), "Give force_color or force_gray, not both.")
        self._settings, self._is_training = settings, is_training
        self._mean: Array = np.array(settings.mean_value, np.float32).reshape(-1, 1, 1)
        if settings.mean_file:
            mean = _files.blob_values(_files.read_binary(caffe_pb2.BlobProto, settings.mean_file))
            self._mean = mean.reshape(mean.shape[-3:])

    def __call__(self, images: Sequence[Array]) -> Array:
        settings = self._settings
        random = generator()
        if self._mean.size:
            images = list(map(self._centered, images))
        if settings.crop_size:
            images = [self._cropped(image, random) for image in images]
        if settings.mirror:
            images = [image[..., ::-1] if random.integers(2) else image for image in images]
        shapes = sorted({image.shape for image in images})
        require(len(shapes) == 1, f"The images of a batch differ in shape: {show(shapes[0])} and {show(shapes[-1])}.")
        batch = np.array(images, np.float32)
        batch *= settings.scale
        return batch

    def _centered(self, image: Array) -> Array:
        fitting = [image.shape] if self._settings.mean_file else [(1, 1, 1), (len(image), 1, 1)]
        require(
            self._mean.shape in fitting,
            f"The mean {show(self._mean.shape)} does not fit the image {show(image.shape)}.",
        )
        return np.subtract(image, self._mean, dtype=np.float32)

    def _cropped(self, image: Array, random: np.random.Generator) -> Array:
        size = self._settings.crop_size
        spare = np.subtract(image.shape[1:], size)
        require(spare.min() >= 0, f"Its crop_size {size} is larger than the image {show(image.shape)}.")
        top, left = random.integers(spare + 1) if self._is_training else spare // 2
        return image[:, top : top + size, left : left + size]
