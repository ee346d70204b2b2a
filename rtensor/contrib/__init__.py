"""`tf.contrib`."""

from rtensor.core.namespaces import lazy_namespace as _lazy_namespace

_MODULES = [
    "data",
    "distributions",
    "eager",
    "framework",
    "layers",
    "learn",
    "legacy_seq2seq",
    "lookup",
    "rnn",
    "seq2seq",
    "slim",
    "tensorboard",
    "training",
]

__getattr__, __dir__ = _lazy_namespace(__name__, modules=_MODULES)
