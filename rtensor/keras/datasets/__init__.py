"""`tf.keras.datasets`: arrays from the files that Keras keeps in `~/.keras/datasets`. Nothing is downloaded."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace

__getattr__, __dir__ = _lazy_namespace(__name__, modules=["cifar10", "fashion_mnist", "mnist"])
