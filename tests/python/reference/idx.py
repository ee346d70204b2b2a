"""A tiny data set in MNIST's files."""

import gzip
import os
import struct

import numpy as np


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()


def write_mnist(folder):
    """Nine training images and two test images, of 1 by 2 pixels."""
    for part, count in (("train", 9), ("t10k", 2)):
        contents = {"images-idx3": np.arange(2 * count).reshape(count, 1, 2) * 15, "labels-idx1": np.arange(count)}
        for kind, array in contents.items():
            with gzip.open(os.path.join(folder, f"{part}-{kind}-ubyte.gz"), "wb") as file:
                file.write(idx_bytes(array))
