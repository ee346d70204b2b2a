"""`tf.signal`: Fourier transforms."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.fourier import *  # noqa: F403

__getattr__ = _missing_name(__name__)
