"""`tf.keras.preprocessing`."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace

__getattr__, __dir__ = _lazy_namespace(__name__, modules=["sequence"])
