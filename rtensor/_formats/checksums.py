"""The checksum of TensorFlow's files."""

from typing import Any

import google_crc32c
import numpy as np
from numpy.typing import NDArray

Buffer = bytes | bytearray | memoryview | NDArray[Any]


def crc32c(data: Buffer, crc: int = 0) -> int:
    """The CRC-32C of a contiguous buffer, which is not copied. `crc` is that of the bytes before it."""
    # Older releases of google_crc32c refuse a memoryview, but all take an array.
    return int(google_crc32c.extend(crc, data if type(data) is bytes else np.frombuffer(data, np.uint8)))


def mask(crc: int) -> int:
    """A CRC as it is stored: rotated and offset, since the CRC of data that holds its own plain CRC is degenerate."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def masked_crc32c(data: Buffer) -> int:
    """The stored checksum of a contiguous buffer."""
    return mask(crc32c(data))
