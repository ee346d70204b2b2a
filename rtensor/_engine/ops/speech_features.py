"""The two ops that turn sound into features in stored speech models: power spectra, and their mel cepstra."""

from __future__ import annotations

from typing import Any

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.dims import Dims
from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.errors import Refusal
from rtensor._engine.core.opdef import Input, OpDef, register
from rtensor._engine.core.static import Array, Static
from rtensor._engine.ops.shape_rules import with_rank

#: The least energy of a mel band, whose logarithm is taken.
_FLOOR = 1e-12


def _fft_length(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


def _spectrogram_shape(sound: Static, window_size: int, stride: int, magnitude_squared: bool) -> Dims:
    samples, channels = with_rank(sound, 2, "input")
    if window_size < 2 or stride < 1:
        raise Refusal(f"needs a window_size of 2 or more and a stride of 1 or more, not {window_size} and {stride}")
    frames = None if samples is None else max((samples - window_size) // stride + 1, 0)
    return channels, frames, _fft_length(window_size) // 2 + 1


def _spectrogram(xp: Any, sound: Array, window_size: int, stride: int, magnitude_squared: bool) -> Array:
    length = _fft_length(window_size)
    if len(sound) < window_size:
        return np.zeros((sound.shape[1], 0, length // 2 + 1), np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(sound.T, window_size, 1)[:, ::stride]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(window_size + 1)[:-1], length))
    return np.asarray(magnitudes**2 if magnitude_squared else magnitudes, np.float32)


register(OpDef(
    "AudioSpectrogram", (Input("input", float32),), _spectrogram_shape, _spectrogram, (float32,),
    attrs={"window_size": attr.int, "stride": attr.int, "magnitude_squared": attr.bool(False)},
    output_names=("spectrogram",), allocates=True,
))  # fmt: skip


def _mfcc_shape(power: Static, rate: Static, **attrs: Any) -> Dims:
    channels, frames, _ = with_rank(power, 3, "spectrogram")
    with_rank(rate, 0, "sample_rate")
    count, bands = attrs["dct_coefficient_count"], attrs["filterbank_channel_count"]
    if not 0 < count <= bands:
        raise Refusal(f"cannot make {count} coefficients of {bands} bands")
    return channels, frames, count


def _mel_bands(bins: int, rate: int, low: float, high: float, count: int) -> Array:
    """A column for each band: a triangle over the bins of the spectrum, on the mel scale."""
    if bins < 2 or not 0 <= low < high <= rate / 2:
        raise Refusal(f"cannot find the range from {low} to {high} Hz in {bins} bins at a sample rate of {rate}")
    numbers, width = np.arange(bins), rate / 2 / (bins - 1)
    mels, start, end = (np.log1p(hertz / 700) for hertz in (numbers * width, low, high))
    places = (mels - start) / (end - start) * (count + 1) - 1
    is_used = (numbers >= int(low / width + 1.5)) & (numbers <= high / width)
    return np.asarray((1 - abs(places[:, None] - np.arange(count))).clip(0) * is_used[:, None])


def _mfcc(xp: Any, power: Array, rate: Array, **attrs: Any) -> Array:
    count, limits = attrs["filterbank_channel_count"], (attrs["lower_frequency_limit"], attrs["upper_frequency_limit"])
    energies = np.sqrt(power, dtype=np.float64) @ _mel_bands(power.shape[2], int(rate), *limits, count)
    angles = np.outer(np.arange(count) + 0.5, np.arange(attrs["dct_coefficient_count"])) * np.pi / count
    return np.asarray(np.log(energies.clip(_FLOOR)) @ np.cos(angles) * np.sqrt(2 / count), np.float32)


register(OpDef(
    "Mfcc", (Input("spectrogram", float32), Input("sample_rate", int32)), _mfcc_shape, _mfcc, (float32,),
    attrs={
        "upper_frequency_limit": attr.float(4000.0), "lower_frequency_limit": attr.float(20.0),
        "filterbank_channel_count": attr.int(40), "dct_coefficient_count": attr.int(13),
    },
    allocates=True,
))  # fmt: skip
