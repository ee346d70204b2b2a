"""`tf.keras.datasets`: arrays from the files that Keras keeps in `~/.keras/datasets`. Nothing is downloaded."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.datasets import cifar10 as cifar10, fashion_mnist as fashion_mnist, mnist as mnist

declare_names(__name__)
