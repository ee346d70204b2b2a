"""`tf.contrib`."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace

_MODULES = [
    "crf", "data", "distributions", "eager", "framework", "keras", "layers", "learn", "legacy_seq2seq", "lookup",
    "losses", "metrics", "opt", "rnn", "seq2seq", "slim", "tensorboard", "tpu", "training", "util",
]  # fmt: skip

__getattr__, __dir__ = _lazy_namespace(__name__, modules=_MODULES)
