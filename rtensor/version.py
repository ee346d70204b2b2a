"""`tf.version`."""

#: The version of TensorFlow whose behaviour this is, for scripts that branch on it.
VERSION = "1.15.5"
GIT_VERSION = "v1.15.5-rtensor"
