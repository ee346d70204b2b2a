"""`tf.contrib.learn.datasets`."""

from rtensor._engine.core.errors import reject_unsupported
from rtensor._engine.core.namespaces import declare_names
from rtensor.contrib.learn.datasets import base, mnist
from rtensor.contrib.learn.datasets.base import load_boston, load_iris

__all__ = ["base", "load_boston", "load_dataset", "load_iris", "mnist"]


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> base.Datasets:
    """MNIST from the folder `MNIST-data`, which is the only name that rtensor knows."""
    if name != "mnist":
        raise ValueError(f"rtensor has no data set {name!r}. It reads only 'mnist', from local files.")
    reject_unsupported("load_dataset", size=size != "small", test_with_fake_data=test_with_fake_data)
    return mnist.load_mnist()


declare_names(__name__)
