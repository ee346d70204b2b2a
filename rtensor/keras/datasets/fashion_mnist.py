"""`tf.keras.datasets.fashion_mnist`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor._formats.records.idx import read_folder
from rtensor.keras.datasets._files import Split, located

__all__ = ["load_data"]


def load_data() -> Split:
    """Images of [count, 28, 28] bytes and their labels, for training and for testing."""
    train, test = read_folder(located("fashion-mnist", "the folder of Fashion-MNIST's four IDX files"))
    return train, test


declare_names(__name__)
