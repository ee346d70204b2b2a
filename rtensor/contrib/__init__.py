"""`tf.contrib`."""

from rtensor.contrib import eager
from rtensor.core.missing import missing_name

__all__ = ["eager"]

__getattr__ = missing_name(__name__)
