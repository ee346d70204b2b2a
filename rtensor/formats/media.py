"""Pixels as PNG and samples as WAV, for summaries."""

import io
import struct
import wave
import zlib

import numpy as np

from rtensor.core.static import Array

#: PNG's colour type for each number of channels: grey, RGB and RGBA.
COLOUR_TYPES = {1: 0, 3: 2, 4: 6}


def encode_png(pixels: Array) -> bytes:
    """A PNG file of uint8 pixels of shape [height, width, channels]."""
    height, width, channels = pixels.shape
    rows = np.zeros((height, 1 + width * channels), np.uint8)  # each starts with its filter, and 0 is none
    rows[:, 1:] = pixels.reshape(height, -1)
    header = struct.pack(">IIBB3x", width, height, 8, COLOUR_TYPES[channels])
    chunks = _chunk(b"IHDR", header), _chunk(b"IDAT", zlib.compress(rows.data)), _chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def encode_wav(samples: Array, rate: int) -> bytes:
    """A WAV file of int16 samples of shape [frames, channels]."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.shape[1], samples.itemsize, rate, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
