"""Where the data sets are, and how they are divided."""

from pathlib import Path
from typing import Any

import numpy as np

from rtensor._engine.core.errors import NotFoundError
from rtensor._engine.core.static import Array

#: Images and labels for training, and then for testing.
Split = tuple[tuple[Array, Array], tuple[Array, Array]]


def located(name: Any, description: str) -> Path:
    """A file or folder of Keras's cache, or an absolute path."""
    if not (path := Path(Path.home(), ".keras", "datasets", name)).exists():
        raise NotFoundError(None, None, f"There is no {path}, and rtensor does not download data. It is {description}.")
    return path


def shuffled(*arrays: Array) -> list[Array]:
    """All in the same order, which NumPy's global generator draws."""
    order = np.random.permutation(len(arrays[0]))
    return [x[order] for x in arrays]


def split(x: Array, y: Array, test_split: float) -> Split:
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split must be at least 0 and less than 1, not {test_split}.")
    count = int(len(x) * (1 - test_split))
    return (x[:count], y[:count]), (x[count:], y[count:])
