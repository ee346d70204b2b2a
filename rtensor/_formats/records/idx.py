"""IDX, the format of MNIST's images and labels."""

from __future__ import annotations

import gzip
import math
import os
import struct
import zlib
from typing import IO, Any

import numpy as np

from rtensor._engine.core.errors import NotFoundError
from rtensor._engine.core.static import Array
from rtensor._formats.durable import op_errors
from rtensor._formats.paths import local_path

_FILES = [f"{part}-{kind}-ubyte" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]


def read(file: IO[bytes], rank: int) -> Array:
    """The bytes of an IDX file, gzipped or not, in the shape that its header gives."""
    data, name = file.read(), getattr(file, "name", "The file")
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}") from None
    header = 4 + 4 * rank
    if len(data) < header or data[:4] != bytes([0, 0, 8, rank]):
        raise ValueError(f"{name} is not an IDX file of {'images' if rank == 3 else 'labels'}: it starts {data[:8]!r}.")
    shape = struct.unpack_from(f">{rank}I", data, 4)
    if math.prod(shape) != len(data) - header:
        raise ValueError(f"{name} is cut or damaged: it holds {len(data) - header} values for the shape {shape}.")
    return np.frombuffer(data, np.uint8, offset=header).reshape(shape)


def _find(folder: str, name: str) -> str:
    for spelling in (f"{name}.gz", name, name.replace("-idx", ".idx")):  # the last is how some tools unpack it
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return path
    raise NotFoundError(
        None,
        None,
        f"There is no {name}.gz in {os.path.abspath(folder)}, and rtensor does not download data. Put these files of "
        f"MNIST or Fashion-MNIST in that folder, gzipped or not: {', '.join(f'{each}.gz' for each in _FILES)}.",
    )


def _read_pair(images: str, labels: str) -> tuple[Array, Array]:
    with op_errors("read MNIST"), open(images, "rb") as image_file, open(labels, "rb") as label_file:
        pair = read(image_file, 3), read(label_file, 1)
    if len(pair[0]) != len(pair[1]):
        raise ValueError(f"{images} has {len(pair[0])} images, but {labels} has {len(pair[1])} labels.")
    return pair


def paths_in(folder: Any) -> list[str]:
    """Those of the images and the labels for training, and then for testing."""
    return [_find(local_path(folder), name) for name in _FILES]


def read_folder(folder: Any) -> list[tuple[Array, Array]]:
    """The images and the labels for training, and those for testing."""
    paths = paths_in(folder)
    return [_read_pair(*paths[:2]), _read_pair(*paths[2:])]
