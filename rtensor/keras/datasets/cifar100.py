"""`tf.keras.datasets.cifar100`."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras.datasets._files import Split, located
from rtensor.keras.datasets._pickles import cifar_images
from rtensor.layers.arguments import one_of

__all__ = ["load_data"]


def load_data(label_mode: str = "fine") -> Split:
    """As for CIFAR-10, with 100 "fine" classes or 20 "coarse" ones."""
    key = f"{one_of('label_mode', label_mode, 'fine', 'coarse')}_labels".encode()
    folder = located("cifar-100-python", "the folder in cifar-100-python.tar.gz")
    return cifar_images([folder / "train"], key), cifar_images([folder / "test"], key)


declare_names(__name__)
