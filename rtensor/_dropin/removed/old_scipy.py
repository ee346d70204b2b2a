"""The image functions of `scipy.misc`, which SciPy 1.2 and 1.3 removed. They were written on Pillow."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np
from PIL import Image

_FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """Bytes stay as they are. Anything else is stretched from its own range, or the given one, to `low` .. `high`."""
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"bytescale needs 0 <= low <= high <= 255, but got {low} and {high}.")
    cmin, cmax = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    if cmax < cmin:
        raise ValueError(f"cmax is {cmax}, which is less than cmin, {cmin}.")
    stretched = (data - cmin) * ((high - low) / float((cmax - cmin) or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> Any:
    """A palette is looked up. With `flatten`, the result is grey, in floats."""
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    im = im if mode is None else im.convert(mode)
    return np.array(im.convert("F") if flatten else im.convert("L") if im.mode == "1" else im)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    *,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    """The channels are the first axis of size 3, or else of size 4."""
    pixels = np.asarray(arr)
    if pixels.ndim == 3 and {3, 4} & set(pixels.shape):
        axis = pixels.shape.index(3 if 3 in pixels.shape else 4) if channel_axis is None else channel_axis
        pixels = np.moveaxis(pixels, axis, -1)
    elif pixels.ndim != 2:
        raise ValueError(f"An image needs two axes, or one more of size 3 or 4, but the shape is {pixels.shape}.")
    if mode == "F" and pixels.ndim == 2:
        return Image.fromarray(pixels.astype(np.float32))
    if mode not in (None, "L", "RGB", "RGBA", "CMYK", "YCbCr"):
        raise NotImplementedError(f"rtensor's scipy.misc makes no image of mode {mode!r} from shape {pixels.shape}.")
    scaled = bytescale(pixels, cmin, cmax, high, low)
    return Image.fromarray(scaled) if mode is None else Image.frombytes(mode, scaled.shape[1::-1], scaled.tobytes())


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> Any:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> Any:
    """`size` is a percentage if it is an integer, a fraction if it is a float, and otherwise the height and width."""
    image = toimage(arr, mode=mode)
    if isinstance(size, Real):
        fraction = float(size) / 100 if isinstance(size, Integral) else float(size)
        size = int(image.height * fraction), int(image.width * fraction)
    return fromimage(image.resize((size[1], size[0]), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    return fromimage(toimage(arr).rotate(angle, Image.Resampling(_FILTERS[interp])))
