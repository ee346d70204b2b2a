"""Functions that are written with the JPEG codec."""

from __future__ import annotations

from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import joining, shapes, slicing
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.random import random_uniform
from rtensor.image._codecs import decode_jpeg
from rtensor.image._colours import convert_image_dtype


def extract_jpeg_shape(contents: Any, output_type: Any = dtypes.int32, name: str | None = None) -> Tensor:
    """The height, the width and the number of channels. The image is decoded to find them."""
    with name_scope(name, "ExtractJpegShape", [contents]):
        return shapes.shape(decode_jpeg(contents), out_type=output_type)


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The part of `decode_jpeg` that the window names: its top, left, height and width."""
    with name_scope(name, "DecodeAndCropJpeg", [contents, crop_window]):
        image = decode_jpeg(
            contents, channels, ratio, fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method
        )
        top, left, height, width = joining.unstack(convert(crop_window, dtypes.int32), 4)
        return slicing.slice(image, [top, left, 0], [height, width, -1])


def adjust_jpeg_quality(image: Any, jpeg_quality: Any, name: str | None = None) -> Tensor:
    """The image after a trip through a JPEG file of this quality, from 0 to 100."""
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert(image, name="image")
        file = apply("EncodeJpegVariableQuality", convert_image_dtype(image, dtypes.uint8), jpeg_quality)
        return convert_image_dtype(decode_jpeg(file), image.dtype)


def random_jpeg_quality(image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None) -> Tensor:
    """`adjust_jpeg_quality`, at a random quality below `max_jpeg_quality`."""
    if not 0 <= min_jpeg_quality < max_jpeg_quality <= 100:
        raise ValueError(f"The qualities must rise within 0 to 100, but are {min_jpeg_quality} and {max_jpeg_quality}.")
    return adjust_jpeg_quality(image, random_uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed))
