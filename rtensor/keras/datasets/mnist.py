"""`tf.keras.datasets.mnist`."""

from typing import Any

import numpy as np

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located

__all__ = ["load_data"]


def load_data(path: Any = "mnist.npz") -> Split:
    """Images of [count, 28, 28] bytes and their labels, for training and for testing."""
    with np.load(located(path, "a NumPy archive of x_train, y_train, x_test and y_test")) as arrays:
        return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])


declare_names(__name__)
