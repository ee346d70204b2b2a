"""`tf.spectral`: Fourier transforms."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.fourier import *  # noqa: F403

__getattr__ = _missing_name(__name__)
