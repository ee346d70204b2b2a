"""`tf.errors`: what a run can raise."""

from rtensor.core.errors import *
from rtensor.core.missing import missing_name as _missing_name

__getattr__ = _missing_name(__name__)
