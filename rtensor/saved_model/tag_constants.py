"""The usual tags, which tell a SavedModel's graphs apart."""

GPU = "gpu"
SERVING = "serve"
TPU = "tpu"
TRAINING = "train"
