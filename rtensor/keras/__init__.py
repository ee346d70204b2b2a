"""The parts of `tf.keras` that graph-mode programs borrow. Models, and all that serves only them, are out of scope."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace

__getattr__, __dir__ = _lazy_namespace(
    __name__, modules=["datasets", "initializers", "layers", "preprocessing", "regularizers", "utils"]
)
