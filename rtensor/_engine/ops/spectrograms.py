"""Frames of a signal, their spectra, and the mel scale."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from rtensor._engine.core import dtypes
from rtensor._engine.core.dtypes import float32, int32
from rtensor._engine.core.scopes import name_scope
from rtensor._engine.core.tensor import Tensor
from rtensor._engine.ops import constants, elementary, joining, logic, shapes
from rtensor._engine.ops.arithmetic import maximum, minimum
from rtensor._engine.ops.build import convert, known_value
from rtensor._engine.ops.casts import cast
from rtensor._engine.ops.gathering import gather, unsorted_segment_sum
from rtensor._engine.ops.real_fourier import dct, irfft, resized, rfft


def _length(value: Any, label: str) -> Tensor:
    length = cast(convert(value, name=label), int32)
    length.shape.assert_has_rank(0)
    return length


def _cosine_window(level: float, window_length: Any, periodic: Any, dtype: Any, name: str) -> Tensor:
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"A window needs a floating dtype, not {dtypes.as_dtype(dtype).name}.")
    with name_scope(name, values=[window_length]):
        length = _length(window_length, "window_length")
        period = maximum(length - 1 + cast(periodic, int32) * (1 - length % 2), 1)  # an odd window is symmetric
        angles = 2 * math.pi * cast(constants.range(length), dtype) / cast(period, dtype)
        return logic.where_v2(length > 1, level - (1 - level) * elementary.cos(angles), 1)


def hann_window(
    window_length: Any, periodic: bool = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine from 0 to 1."""
    return _cosine_window(0.5, window_length, periodic, dtype, name or "hann_window")


def hamming_window(
    window_length: Any, periodic: bool = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """A raised cosine from 0.08 to 1."""
    return _cosine_window(0.54, window_length, periodic, dtype, name or "hamming_window")


def _positions(count: Any, length: Any, step: Any) -> Any:
    """A row for each frame, of its places in the signal."""
    return constants.range(count)[:, None] * step + constants.range(length)


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """An axis becomes two: the frames, and the places in each. With `pad_end`, frames may run past the end."""
    with name_scope(name, "frame", [signal, frame_length, frame_step]):
        x, length, step = convert(signal), _length(frame_length, "frame_length"), _length(frame_step, "frame_step")
        x.shape.with_rank_at_least(1)
        sizes = shapes.shape(x)
        if not pad_end:
            return gather(x, _positions(maximum(1 + (sizes[axis] - length) // step, 0), length, step), axis=axis)
        is_framed = logic.equal(constants.range(shapes.rank(x)), axis % shapes.rank(x))
        filler = constants.fill(logic.where_v2(is_framed, 1, sizes), convert(pad_value, x.dtype))
        positions = minimum(_positions(-(-sizes[axis] // step), length, step), sizes[axis])
        return gather(joining.concat([x, filler], axis), positions, axis=axis)


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    """The sum of the frames along the last two axes, each placed `frame_step` after the one before."""
    with name_scope(name, "overlap_and_add", [signal, frame_step]):
        x, step = convert(signal), _length(frame_step, "frame_step")
        x.shape.with_rank_at_least(2)
        count, length = joining.unstack(shapes.shape(x)[-2:], 2)
        places = shapes.transpose(_positions(count, length, step))
        return shapes.transpose(unsorted_segment_sum(shapes.transpose(x), places, (count - 1) * step + length))


def _fft_length(given: Any, frame_length: Tensor) -> Tensor:
    """By default the smallest power of two that holds a frame."""
    if given is not None:
        return _length(given, "fft_length")
    if (known := known_value(frame_length)) is not None:
        return convert(1 << (int(known) - 1).bit_length())
    bits = elementary.log(cast(frame_length, dtypes.float64) - 0.5) / math.log(2)
    return cast(2 ** maximum(elementary.ceil(bits), 0), int32)


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Callable[..., Tensor] | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The short-time Fourier transform: a spectrum for each windowed frame of the last axis."""
    with name_scope(name, "stft", [signals, frame_length, frame_step]):
        length = _length(frame_length, "frame_length")
        frames = frame(signals, length, frame_step, pad_end)
        windowed = frames if window_fn is None else frames * window_fn(length, dtype=frames.dtype)
        return rfft(windowed, [_fft_length(fft_length, length)])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Callable[..., Tensor] | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """The signal with these spectra. To undo `stft`, take `window_fn` from `inverse_stft_window_fn`."""
    with name_scope(name, "inverse_stft", [stfts]):
        length = _length(frame_length, "frame_length")
        frames = resized(irfft(stfts, [_fft_length(fft_length, length)]), -1, length)
        return overlap_and_add(frames if window_fn is None else frames * window_fn(length, dtype=float32), frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Callable[..., Tensor] = hann_window, name: str | None = None
) -> Callable[..., Tensor]:
    """The window with which `inverse_stft` undoes an `stft` that had this one."""

    def window(frame_length: Any, dtype: Any) -> Any:
        with name_scope(name, "inverse_stft_window_fn", [frame_length]):
            forward, step = forward_window_fn(frame_length, dtype=dtype), _length(frame_step, "frame_step")
            phases = constants.range(frame_length) % step
            return forward / gather(unsorted_segment_sum(forward * forward, phases, step), phases)

    return window


def _mels(hertz: Any) -> Any:
    return 1127 * elementary.log1p(hertz / 700)


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A column for each of some triangular filters, which are spaced evenly on the mel scale."""
    if num_mel_bins < 1 or not 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2:
        raise ValueError("A mel matrix needs a bin, and 0 <= lower_edge_hertz < upper_edge_hertz <= sample_rate / 2.")
    if not dtypes.as_dtype(dtype).is_floating:
        raise ValueError(f"A mel matrix needs a floating dtype, not {dtypes.as_dtype(dtype).name}.")
    with name_scope(name, "linear_to_mel_weight_matrix"):
        zero, low, high, top = (
            convert(float(hertz), dtypes.float64) for hertz in (0, lower_edge_hertz, upper_edge_hertz, sample_rate / 2)
        )
        bins = _mels(constants.linspace(zero, top, num_spectrogram_bins))[:, None]
        edges = constants.linspace(_mels(low), _mels(high), num_mel_bins + 2)
        return cast(maximum(1 - elementary.abs(bins - edges[1:-1]) / (edges[1] - edges[0]), 0), dtype)


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Any:
    """The mel-frequency cepstral coefficients, with HTK's scale."""
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        x = convert(log_mel_spectrograms, float32)
        return dct(x) * elementary.rsqrt(2 * cast(shapes.shape(x)[-1], float32))
