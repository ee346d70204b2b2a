"""`convert_imageset` and `compute_image_mean`."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from rtensor._engine.core.static import Array
from rtensor.caffe import _files, _lmdb
from rtensor.caffe._errors import CaffeError, blaming, require, show
from rtensor.caffe._fillers import in_order
from rtensor.caffe._images import decode_datum, decode_image, read_labelled_list
from rtensor.caffe._log import ERROR, log
from rtensor.caffe.commands._flags import Flag
from rtensor.caffe.io import array_to_datum
from rtensor.caffe.proto import caffe_pb2

DATABASE_FLAGS = {"backend": Flag("lmdb", "the kind of database", ("lmdb",))}
CONVERSION_FLAGS = {
    **DATABASE_FLAGS,
    "gray": Flag(False, "store one channel instead of three"),
    "shuffle": Flag(False, "store the images in random order"),
    "resize_height": Flag(0, "with --resize_width, the size to give each image"),
    "resize_width": Flag(0, "see --resize_height"),
    "check_size": Flag(False, "fail unless all images have one shape"),
    "encoded": Flag(False, "store image files instead of pixels"),
    "encode_type": Flag("", "store them in this format, such as png or jpg"),
}
_JPEG_QUALITY = 95  # OpenCV's

_Item = TypeVar("_Item")


def _with_progress(items: Iterable[_Item], interval: int) -> Iterator[_Item]:
    count = 0
    for count, item in enumerate(items, 1):
        yield item
        if count % interval == 0:
            log(f"Processed {count} files.")
    if count % interval:
        log(f"Processed {count} files.")


def _format_of(extension: str) -> str | None:
    name = Image.registered_extensions().get(f".{extension.lstrip('.').lower()}")
    return name if name in Image.SAVE else None


def _encoded(path: str, pixels: Array, asked_format: str | None, is_resized: bool) -> bytes:
    """The file itself, whatever its channels, unless its size or its format is to change."""
    with Image.open(path) as image:
        wanted = asked_format or image.format
        if wanted == image.format and not is_resized:
            return Path(path).read_bytes()
    planes = pixels[0] if len(pixels) == 1 else pixels[::-1].transpose(1, 2, 0)
    Image.fromarray(planes).save(file := io.BytesIO(), wanted, quality=_JPEG_QUALITY)
    return file.getvalue()


def convert_imageset(options: Any, root: str, list_file: str, database: str) -> None:
    """As in Caffe, an image that cannot be read is left out, with a line in the log."""
    size, asked_format = (options.resize_height, options.resize_width), _format_of(options.encode_type)
    require(min(size) > 0 or max(size) <= 0, "Give both --resize_height and --resize_width, or neither.")
    require(asked_format or not options.encode_type, f"Unknown --encode_type {options.encode_type!r}.")
    lines = read_labelled_list(list_file)
    log(f"A total of {len(lines)} images.")

    def records() -> Iterator[_lmdb.Record]:
        first: tuple[int, ...] = ()
        for number, (name, label) in enumerate(lines[index] for index in in_order(len(lines), options.shuffle)):
            try:
                pixels = decode_image(root + name, not options.gray, size)
            except CaffeError as error:
                log(f"Could not open or find file {root + name}: {error}", ERROR)
                continue
            first = first or pixels.shape
            fits = not options.check_size or pixels.shape == first
            require(fits, f"{name} has the shape {show(pixels.shape)}, and the first image {show(first)}.")
            if options.encoded or asked_format:
                with blaming(name):
                    contents = _encoded(root + name, pixels, asked_format, is_resized=min(size) > 0)
                datum = caffe_pb2.Datum(data=contents, label=label, encoded=True)
            else:
                datum = array_to_datum(pixels, label)
                datum.encoded = False
            yield os.fsencode(f"{number:08}_{name}")[: _lmdb.LONGEST_KEY], datum.SerializeToString()
        require(first, f"No image of {list_file} can be read. Each name is put straight after {root!r}.")

    _lmdb.write(database, _with_progress(records(), 1000))


def compute_image_mean(options: Any, database: str, mean_file: str | None = None) -> None:
    log("Starting iteration")
    total: Array = np.zeros(0)
    for count, record in enumerate(_with_progress(_lmdb.read(database), 10_000), 1):
        with blaming(f"Record {count} of {database}"):
            image = decode_datum(_files.parse_binary(caffe_pb2.Datum, record, "It"))
            total = total if count > 1 else np.zeros(image.shape)
            require(image.shape == total.shape, f"It is {show(image.shape)}, but the first is {show(total.shape)}.")
        total += image
    mean = total / count
    if mean_file:
        log(f"Write to {mean_file}")
        channels, height, width = mean.shape
        blob = caffe_pb2.BlobProto(num=1, channels=channels, height=height, width=width, data=mean.ravel().tolist())
        _files.write_binary(blob, mean_file)
    log(f"Number of channels: {len(mean)}")
    for channel, plane in enumerate(mean):
        log(f"mean_value channel [{channel}]: {plane.mean():g}")
