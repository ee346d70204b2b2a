"""`tpu_function`: libraries ask it whether they are being built for a TPU."""

from types import SimpleNamespace


def get_tpu_context() -> SimpleNamespace:
    """It never has shards."""
    return SimpleNamespace(number_of_shards=None)
