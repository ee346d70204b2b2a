"""`tf.contrib.tensorboard.plugins`."""

from rtensor.contrib.tensorboard.plugins import projector
