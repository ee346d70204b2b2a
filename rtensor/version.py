"""`tf.version`."""

from rtensor._engine.core.namespaces import declare_names

__all__ = ["GIT_VERSION", "VERSION"]

#: The version of TensorFlow whose behaviour this is, for scripts that branch on it.
VERSION = "1.15.5"
GIT_VERSION = "v1.15.5-rtensor"


declare_names(__name__)
