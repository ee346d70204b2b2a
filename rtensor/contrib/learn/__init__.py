"""`tf.contrib.learn`: readers of data, and the vocabulary for text."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace


class ModeKeys:
    """What a graph is built for."""

    TRAIN, EVAL, INFER = "train", "eval", "infer"


__getattr__, __dir__ = _lazy_namespace(__name__, modules=["datasets", "preprocessing"])
