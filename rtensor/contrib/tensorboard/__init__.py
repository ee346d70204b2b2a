"""`tf.contrib.tensorboard`."""

from rtensor.contrib.tensorboard import plugins
