"""The names and parameters in a binary `.caffemodel`, whichever fork of Caffe wrote it.

Forks gave one field number to different settings, so a layer's settings are not parsed at all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtensor._engine.core.static import Array
from rtensor.caffe import _files
from rtensor.caffe._definitions import written_layers
from rtensor.caffe._errors import blaming, require, show
from rtensor.caffe._outline import OUTLINE

#: By `raw_data_type`, in which NVIDIA's fork says what its bytes are.
_RAW_TYPES = {0: "<f8", 1: "<f4", 2: "<f2"}


def saved_layers(path: _files.PathLike) -> Sequence[Any]:
    """Messages with a `name` and `blobs`."""
    net = _files.read_binary(OUTLINE.NetParameter, path)
    with blaming(f"Cannot read {path}"):
        require(written_layers(net), "It holds no layer.")
        return written_layers(net)


def saved_values(blob: Any) -> Array:
    if blob.data or blob.double_data or not blob.raw_data:
        return _files.blob_values(blob)
    require(blob.raw_data_type in _RAW_TYPES, f"A blob has the raw_data_type {blob.raw_data_type}, which is no float.")
    raw, dtype, shape = blob.raw_data, np.dtype(_RAW_TYPES[blob.raw_data_type]), _files.blob_shape(blob)
    fits = len(raw) == math.prod(shape) * dtype.itemsize
    require(fits, f"A blob of shape {show(shape)} holds {len(raw)} bytes of {dtype.name}.")
    return np.frombuffer(raw, dtype).astype(np.float32).reshape(shape)
