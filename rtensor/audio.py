"""`tf.audio`: WAV files of 16-bit samples."""

from __future__ import annotations

import io
import wave
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import float32, int32, string
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops.build import apply, create
from rtensor._engine.ops.shape_rules import with_rank
from rtensor._formats.records import media

__all__ = ["decode_wav", "encode_wav"]

_FULL_SCALE = 2**15


class DecodeWav(NamedTuple):
    audio: Tensor
    sample_rate: Tensor


def _decoded_shapes(contents: Static, desired_channels: int, desired_samples: int) -> list[Dims]:
    with_rank(contents, 0, "contents")
    if min(desired_channels, desired_samples) < -1:
        raise Refusal(f"cannot give {desired_samples} samples of {desired_channels} channels")
    return [tuple(None if size < 0 else size for size in (desired_samples, desired_channels)), ()]


def _decode(xp: Any, contents: Array, desired_channels: int, desired_samples: int) -> list[Any]:
    try:
        with wave.open(io.BytesIO(contents.item())) as file:
            channels, width, rate, count, *_ = file.getparams()
            data = file.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise Refusal("could not read a WAV file", str(error)) from None
    if width != 2 or len(data) < 2 * count * channels:
        raise Refusal(
            "was given a WAV file that is cut short" if width == 2 else f"needs 16 bits a sample, not {8 * width}"
        )
    samples = np.frombuffer(data, np.int16).reshape(count, channels).astype(np.float32) / _FULL_SCALE
    if desired_samples >= 0:
        samples = np.pad(samples[:desired_samples], [(0, max(desired_samples - count, 0)), (0, 0)])
    if desired_channels >= 0:
        samples = samples[:, np.arange(desired_channels).clip(max=channels - 1)]
    return [samples, np.int32(rate)]


def _file_shape(audio: Static, rate: Static) -> Dims:
    with_rank(audio, 2, "audio")
    return with_rank(rate, 0, "sample_rate")


def _encode(xp: Any, audio: Array, rate: Array) -> Array:
    if not (0 < audio.shape[1] < _FULL_SCALE and 0 < int(rate) * audio.shape[1] < 2**31):
        raise Refusal(f"cannot write {audio.shape[1]} channels at a rate of {rate}")
    scaled = np.nan_to_num(audio.astype(np.float64) * _FULL_SCALE)
    samples = np.trunc(scaled + np.copysign(0.5, scaled)).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    return np.array(media.encode_wav(samples.astype(np.int16), int(rate)), object)


register(OpDef(
    "DecodeWav", (Input("contents", string),), _decoded_shapes, _decode, (float32, int32),
    attrs={"desired_channels": attr.int(-1), "desired_samples": attr.int(-1)}, output_names=DecodeWav._fields,
    allocates=True,
))  # fmt: skip
register(OpDef(
    "EncodeWav", (Input("audio", float32), Input("sample_rate", int32)), _file_shape, _encode, (string,),
    output_names=("contents",),
))  # fmt: skip


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> DecodeWav:
    """Samples from -1 to 1, a column for each channel. Extra samples are zeros, and extra channels repeat the last."""
    sizes: dict[str, Any] = {"desired_channels": int(desired_channels), "desired_samples": int(desired_samples)}
    return DecodeWav(*create("DecodeWav", contents, name=name, **sizes).outputs)


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Tensor:
    """A file of samples from -1 to 1, with a column for each channel."""
    return apply("EncodeWav", audio, sample_rate, name=name)


declare_names(__name__)
