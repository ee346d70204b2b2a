"""`tf.keras.datasets.cifar10`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located
from rtensor.keras.datasets._pickles import cifar_images

__all__ = ["load_data"]


def load_data() -> Split:
    """Images of [count, 32, 32, 3] bytes and a column of their labels, for training and for testing."""
    folder = located("cifar-10-batches-py", "the folder in cifar-10-python.tar.gz")
    train = cifar_images([folder / f"data_batch_{number}" for number in range(1, 6)], b"labels")
    return train, cifar_images([folder / "test_batch"], b"labels")


declare_names(__name__)
