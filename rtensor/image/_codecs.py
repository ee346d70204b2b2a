"""JPEG, PNG, GIF and BMP files as strings, read and written by Pillow."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rtensor._engine.control.branches import cond
from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import DType, as_dtype, int32, string, uint8, uint16
from rtensor._engine.core.errors import Refusal, reject_unsupported
from rtensor._engine.core.opdef import REGISTRY, Input, OpDef, register
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import logic, strings
from rtensor._engine.ops.build import apply, convert
from rtensor._engine.ops.shape_rules import with_rank
from rtensor.image._colours import convert_image_dtype

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
#: The shares of red, green and blue in grey, out of 2**15. libpng rounds their sum down, and Pillow to the nearest.
_LIBPNG_GREY = np.array([9797, 19234, 3737])
#: Where a JPEG file says in which unit its density is given.
_UNIT_AT = 13


@contextmanager
def _opened(contents: Array) -> Iterator[Any]:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(contents.item()), formats=["JPEG", "PNG", "GIF", "BMP"]) as image:
            yield image
    except UnidentifiedImageError:
        raise Refusal(f"expected a JPEG, PNG, GIF or BMP image, but got {contents.item()[:16]!r}") from None
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
        raise Refusal(f"cannot read the image: {error}") from None


def _own_channels(image: Any) -> int:
    if image.format == "GIF" or image.mode == "CMYK":
        return 3
    if image.mode == "P":
        return 4 if "transparency" in image.info else 3
    return len(image.getbands())


def _samples_of_16_bits(contents: Array, layout: str) -> Array:
    """Pillow has no mode for colours of 16 bits, but a layout tells it which bytes of each pixel to keep."""

    def read(kept: str) -> Array:
        with _opened(contents) as image:
            image.tile = [(*image.tile[0][:3], kept)]
            return np.asarray(image, np.uint16)

    if layout == "I;16B":
        return read(layout)[..., None]
    if layout == "LA;16B":
        halves = read("RGBA")
        upper, lower = halves[..., ::2], halves[..., 1::2]
    else:
        upper, lower = read(layout), read(layout.replace("16B", "16L"))
    return np.asarray(upper << 8 | lower)


def _with_channels(samples: Array, channels: int, transparent: Any) -> Array:
    """Samples of 16 bits, converted as libpng does. A file without alpha may name one colour as `transparent`."""
    own = samples.shape[2]
    colours, alpha = np.split(samples, [1 if own < 3 else 3], -1)
    if channels in (2, 4) and own in (1, 3):
        alpha = np.where((colours == (-1 if transparent is None else transparent)).all(-1, keepdims=True), 0, 65535)
    if channels < 3 <= own:
        colours = ((colours @ _LIBPNG_GREY + 2**14) >> 15)[..., None]
    planes = [colours] * (3 if own < 3 <= channels else 1) + [alpha] * (channels in (2, 4))
    return np.concatenate(planes, -1)


def _decode(xp: Any, contents: Array, channels: int, dtype: DType = uint8, ratio: int = 1) -> Array:
    with _opened(contents) as image:
        if image.format == "GIF" and image.is_animated:
            raise Refusal("was given an animated GIF", "Use decode_gif or decode_image.")
        if image.format == "PNG" and image.tile and (layout := image.tile[0][3]).endswith(";16B"):
            samples = _samples_of_16_bits(contents, layout)
            samples = _with_channels(samples, channels or samples.shape[2], image.info.get("transparency"))
            return np.asarray(samples >> (8 if dtype is uint8 else 0), dtype._numpy)
        channels = channels or _own_channels(image)
        # A JPEG decoder itself gives grey, or a smaller image.
        image.draft("L" if channels == 1 else None, tuple(max(1, size // ratio) for size in image.size))
        colours = image.convert("RGBA") if "transparency" in image.info else image
        pixels = np.array(colours.convert(_MODES[channels])).reshape(image.height, image.width, channels)
        if image.format == "PNG" and channels < 3 and image.mode not in ("1", "L", "LA"):
            pixels[..., 0] = np.asarray(colours.convert("RGBA"))[..., :3] @ _LIBPNG_GREY >> 15
        return pixels if dtype is uint8 else pixels.astype(np.uint16) * 257


def _decode_frames(xp: Any, contents: Array) -> Array:
    from PIL import ImageSequence

    with _opened(contents) as image:
        return np.stack([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)])


def _decoded_shape(contents: Static, channels: int, **attrs: Any) -> Dims:
    with_rank(contents, 0, "contents")
    if channels and channels not in _MODES:
        raise Refusal(f"gives 1 to 4 channels, or with 0 those of the file, but not {channels}")
    return None, None, channels or None


def _encoded(pixels: Array, kind: str, mode: str | None = None, **options: Any) -> bytes:
    from PIL import Image

    if pixels.shape[2] not in ((1, 3) if kind == "JPEG" else _MODES) or not pixels.size:
        raise Refusal(f"cannot write an image of shape {list(pixels.shape)} as {kind}")
    if pixels.dtype == np.uint16 and pixels.shape[2] > 1:
        raise Refusal("writes uint16 for one channel only")
    image, file = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()


def _encode_jpeg(
    xp: Any, pixels: Array, format: str, chroma_downsampling: bool, optimize_size: bool, **attrs: Any
) -> bytes:
    data = _encoded(
        pixels, "JPEG", {"": None, "grayscale": "L", "rgb": "RGB"}[format], quality=attrs["quality"],
        progressive=attrs["progressive"], optimize=optimize_size, dpi=(attrs["x_density"], attrs["y_density"]),
        subsampling="4:2:0" if chroma_downsampling else "4:4:4",
    )  # fmt: skip
    return data if attrs["density_unit"] == "in" else data[:_UNIT_AT] + b"\2" + data[_UNIT_AT + 1 :]


def _file_shape(pixels: Static, **attrs: Any) -> Dims:
    with_rank(pixels, 3, "image")
    return ()


_CONTENTS = (Input("contents", string),)
_JPEG_DECODING = {
    "fancy_upscaling": attr.bool(True).fixed,
    "try_recover_truncated": attr.bool(False).node_only,
    "acceptable_fraction": attr.float(1.0).node_only,
    "dct_method": attr.string("").node_only,
}
for _type, _output, _attrs in (
    ("DecodeJpeg", uint8, {"ratio": attr.int(1), **_JPEG_DECODING}),
    ("DecodePng", "dtype", {"dtype": attr.type(uint8).among((uint8, uint16))}),
    ("DecodeBmp", uint8, {}),
):
    register(OpDef(
        _type, _CONTENTS, _decoded_shape, _decode, (_output,), attrs={"channels": attr.int(0), **_attrs},
        output_names=("image",), allocates=True,
    ))  # fmt: skip
register(OpDef(
    "DecodeGif", _CONTENTS, lambda x: (*with_rank(x, 0, "contents"), None, None, None, 3), _decode_frames, (uint8,),
    output_names=("image",),
))  # fmt: skip
register(OpDef(
    "EncodePng", ("image",), _file_shape, lambda xp, x, compression: _encoded(x, "PNG", compress_level=compression),
    (string,), frozenset({uint8, uint16}), attrs={"compression": attr.int(-1)}, output_names=("contents",),
))  # fmt: skip
register(OpDef(
    "EncodeJpeg", (Input("image", uint8),), _file_shape, _encode_jpeg, (string,),
    attrs={
        "format": attr.string(""), "quality": attr.int(95), "progressive": attr.bool(False),
        "optimize_size": attr.bool(False), "chroma_downsampling": attr.bool(True), "density_unit": attr.string("in"),
        "x_density": attr.int(300), "y_density": attr.int(300), "xmp_metadata": attr.string("").fixed,
    },
    output_names=("contents",),
))  # fmt: skip


def _encode_at_quality(xp: Any, pixels: Array, quality: Array) -> bytes:
    if quality.ndim or not 0 <= quality <= 100:
        raise Refusal(f"needs a quality from 0 to 100, but got {quality}")
    return _encode_jpeg(xp, pixels, **REGISTRY["EncodeJpeg"].settings({"quality": int(quality)}))


register(OpDef(
    "EncodeJpegVariableQuality", (Input("images", uint8), Input("quality", int32)), lambda x, quality: _file_shape(x),
    _encode_at_quality, (string,), output_names=("contents",),
))  # fmt: skip


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The pixels of a file, shrunk by `ratio`. Like `decode_png`, it reads the other formats too."""
    reject_unsupported(
        "tf.image.decode_jpeg", fancy_upscaling=not fancy_upscaling, try_recover_truncated=try_recover_truncated
    )
    if ratio not in (1, 2, 4, 8):
        raise ValueError(f"ratio must be 1, 2, 4 or 8, not {ratio}.")
    return apply("DecodeJpeg", contents, name=name, channels=channels or 0, ratio=ratio)


def decode_png(contents: Any, channels: int = 0, dtype: Any = uint8, name: str | None = None) -> Tensor:
    """The pixels of a file, with its own channels or the number that is asked for."""
    if as_dtype(dtype) not in (uint8, uint16):
        raise TypeError(f"decode_png gives uint8 or uint16, not {as_dtype(dtype).name}.")
    return apply("DecodePng", contents, name=name, channels=channels or 0, dtype=as_dtype(dtype))


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    return apply("DecodeBmp", contents, name=name, channels=channels or 0)


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """The frames of a file: [frames, height, width, 3]."""
    return apply("DecodeGif", contents, name=name)


def _starts_with(contents: Any, magic: bytes, name: str | None = None) -> Tensor:
    return logic.equal(strings.substr(contents, 0, len(magic)), magic, name=name)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "is_jpeg", [contents]) as scope:
        return _starts_with(contents, b"\xff\xd8\xff", scope)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a file of any of the four formats. A GIF has rank 4, unless `expand_animations` is false."""
    with name_scope(name, "decode_image", [contents]):
        data = convert(contents, string)

        def frames() -> Tensor:
            return convert_image_dtype(decode_gif(data) if expand_animations else decode_gif(data)[0], dtype)

        def still() -> Any:
            depth = uint8 if as_dtype(dtype) is uint8 else uint16
            return cond(
                _starts_with(data, b"\x89PN"),
                lambda: convert_image_dtype(decode_png(data, channels or 0, depth), dtype),
                lambda: cond(
                    _starts_with(data, b"BM"),
                    lambda: convert_image_dtype(decode_bmp(data, channels or 0), dtype),
                    lambda: convert_image_dtype(decode_jpeg(data, channels or 0), dtype),
                ),
            )

        result: Tensor = cond(_starts_with(data, b"GIF"), frames, still)
        return result


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    return apply("EncodePng", image, name=name, compression=compression)


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    reject_unsupported("tf.image.encode_jpeg", xmp_metadata=xmp_metadata or None)
    if format not in ("", "grayscale", "rgb"):
        raise ValueError(f"format must be '', 'grayscale' or 'rgb', not {format!r}.")
    return apply(
        "EncodeJpeg", image, name=name, format=format, quality=quality, progressive=progressive,
        optimize_size=optimize_size, chroma_downsampling=chroma_downsampling, density_unit=density_unit,
        x_density=x_density, y_density=y_density,
    )  # fmt: skip
