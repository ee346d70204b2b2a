"""Summaries of images and of sound."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input
from rtensor._engine.core.static import Array
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.core.values import as_int
from rtensor._engine.ops.build import apply, convert
from rtensor._formats.protos.messages import Summary
from rtensor._formats.protos.tensors import listed_tensor
from rtensor._formats.records.media import encode_png, encode_wav
from rtensor.summary._common import TAG, collected, literal_dtype, register_summary, summary_scope, tag_text

#: Red, for a pixel with a channel that is not finite. An image takes as many entries as it has channels.
_BAD_COLOUR = np.array([255, 0, 0, 255], np.uint8)
_FAINTEST = np.float32(1e-6)  # an image with no value beyond this is drawn flat


def _tagged(stem: str, batch: Array, most: int) -> Iterator[tuple[str, Array]]:
    """The leading items of a batch. Their tags are numbered, unless only one was asked for."""
    return ((f"{stem}/{index}" if most > 1 else stem, item) for index, item in enumerate(batch[:most]))


def _max_outputs(value: Any) -> int:
    if (count := as_int(value)) < 1:
        raise ValueError(f"max_outputs must be at least 1, but is {count}.")
    return count


def _as_bytes(pixels: Array) -> Array:
    """Floats scaled so that the largest is 255. If any is negative, 0 becomes 128 and the farthest is 127 from it."""
    is_good = np.isfinite(pixels).all(axis=-1, keepdims=True)
    good = np.where(is_good, pixels, 0)
    reach, offset = (127, 128) if good.min() < 0 else (255, 0)
    farthest = np.abs(good).max().astype(np.float32)
    scale = pixels.dtype.type(0 if farthest < _FAINTEST else reach / farthest)
    return np.where(is_good, (good * scale + offset).astype(np.uint8), _BAD_COLOUR[: pixels.shape[-1]])


def _images(tag: Array, batch: Array, max_images: int) -> Iterator[Any]:
    if batch.ndim != 4 or batch.shape[3] not in (1, 3, 4) or 0 in batch.shape[1:]:
        raise Refusal(f"needs shape [batch, height, width, 1, 3 or 4] with some pixels, but got {list(batch.shape)}")
    _, height, width, channels = batch.shape
    for name, pixels in _tagged(f"{tag_text(tag)}/image", batch, max_images):
        png = encode_png(pixels if pixels.dtype == np.uint8 else _as_bytes(pixels))
        yield Summary.Value(
            tag=name, image=Summary.Image(height=height, width=width, colorspace=channels, encoded_image_string=png)
        )


register_summary(
    "ImageSummary", (TAG, "tensor"), _images, dtypes=dtypes.FLOAT | {dtypes.uint8},
    attrs={"max_images": attr.int(3), "bad_color": attr.tensor(listed_tensor(_BAD_COLOUR)).fixed},
)  # fmt: skip


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Iterable[Any] | None = None, family: str | None = None
) -> Tensor:
    """A summary of the first images of a batch of shape [batch, height, width, channels], each scaled by itself."""
    attrs = {"max_images": _max_outputs(max_outputs), "bad_color": listed_tensor(_BAD_COLOUR)}
    with summary_scope(name, family, tensor) as (tag, scope):
        return collected(apply("ImageSummary", tag, tensor, name=scope, **attrs, **literal_dtype(tensor)), collections)


def _as_int16(samples: Array) -> Array:
    scaled = np.nan_to_num(samples).astype(np.float64) * 2**15
    rounded: Array = np.trunc(scaled + np.copysign(0.5, scaled))
    return rounded.clip(-(2**15), 2**15 - 1).astype(np.int16)


def _sounds(tag: Array, batch: Array, sample_rate: Array, max_outputs: int) -> Iterator[Any]:
    if batch.ndim not in (2, 3) or 0 in batch.shape[1:]:
        raise Refusal(f"needs shape [batch, frames] or [batch, frames, channels], but got {list(batch.shape)}")
    batch = np.atleast_3d(batch)
    _, frames, channels = batch.shape
    if channels >= 2**15:
        raise Refusal(f"got {channels} channels, which is more than a WAV file holds")
    if sample_rate.size != 1 or not 0 < (rate := sample_rate.item()) * channels < 2**31:
        raise Refusal(f"needs one positive sample_rate that a WAV file can hold, but got {sample_rate}")
    for name, samples in _tagged(f"{tag_text(tag)}/audio", batch, max_outputs):
        sound = Summary.Audio(
            sample_rate=rate,
            num_channels=channels,
            length_frames=frames,
            encoded_audio_string=encode_wav(_as_int16(samples), max(round(rate), 1)),
            content_type="audio/wav",
        )
        yield Summary.Value(tag=name, audio=sound)


register_summary(
    "AudioSummaryV2", (TAG, Input("tensor", dtypes.float32), Input("sample_rate", dtypes.float32)), _sounds,
    attrs={"max_outputs": attr.int(3)},
)  # fmt: skip


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Iterable[Any] | None = None,
    family: str | None = None,
) -> Tensor:
    """A summary of the first clips of a batch of shape [batch, frames] or [batch, frames, channels], from -1 to 1."""
    with summary_scope(name, family, tensor) as (tag, scope):
        rate = convert(sample_rate, dtypes.float32, "sample_rate")
        summary = apply("AudioSummaryV2", tag, tensor, rate, name=scope, max_outputs=_max_outputs(max_outputs))
        return collected(summary, collections)
