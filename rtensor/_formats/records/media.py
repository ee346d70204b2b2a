"""Pixels as PNG and samples as WAV, for summaries."""

import io
import wave

from rtensor._engine.core.static import Array


def encode_png(pixels: Array) -> bytes:
    """A PNG file of uint8 pixels of shape [height, width, 1, 3 or 4]."""
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(buffer, "PNG")
    return buffer.getvalue()


def encode_wav(samples: Array, rate: int) -> bytes:
    """A WAV file of int16 samples of shape [frames, channels]."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.shape[1], samples.itemsize, rate, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
