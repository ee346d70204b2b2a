"""`tf.version`."""

from rtensor._engine.core.namespaces import declare_names

__all__ = [
    "GIT_VERSION",
    "GRAPH_DEF_VERSION",
    "GRAPH_DEF_VERSION_MIN_CONSUMER",
    "GRAPH_DEF_VERSION_MIN_PRODUCER",
    "VERSION",
]

#: The version of TensorFlow whose behaviour this is, for scripts that branch on it.
VERSION = "1.15.5"
GIT_VERSION = "v1.15.5-rtensor"
GRAPH_DEF_VERSION = 134
GRAPH_DEF_VERSION_MIN_CONSUMER = GRAPH_DEF_VERSION_MIN_PRODUCER = 0


declare_names(__name__)
