"""`tf.contrib.keras`: the older home of `tf.keras`."""

from rtensor import keras as _keras

__getattr__, __dir__ = _keras.__getattr__, _keras.__dir__
