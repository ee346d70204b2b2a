"""The usual tags, which tell a SavedModel's graphs apart."""

from rtensor._engine.core.namespaces import declare_names

__all__ = ["GPU", "SERVING", "TPU", "TRAINING"]

GPU = "gpu"
SERVING = "serve"
TPU = "tpu"
TRAINING = "train"


declare_names(__name__)
