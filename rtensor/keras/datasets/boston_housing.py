"""`tf.keras.datasets.boston_housing`."""

from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located, shuffled, split
from rtensor.keras.datasets._pickles import archived_arrays

__all__ = ["load_data"]


def load_data(path: Any = "boston_housing.npz", test_split: float = 0.2, seed: int = 113) -> Split:
    """Rows of 13 features and their prices, for training and for testing. It seeds NumPy, as TensorFlow's does."""
    arrays = archived_arrays(located(path, "a NumPy archive of x and y"), "x", "y")
    np.random.seed(seed)
    x, y = shuffled(*arrays)
    return split(x, y, test_split)


declare_names(__name__)
