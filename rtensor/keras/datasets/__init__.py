"""`tf.keras.datasets`: arrays from the files that Keras keeps in `~/.keras/datasets`. Nothing is downloaded."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.datasets import (
        boston_housing as boston_housing, cifar10 as cifar10, cifar100 as cifar100, fashion_mnist as fashion_mnist,
        imdb as imdb, mnist as mnist, reuters as reuters,
    )

declare_names(__name__)
