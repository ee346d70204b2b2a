"""`tf.errors`: what a run can raise."""

from rtensor._engine.core.errors import *
from rtensor._engine.core.missing import missing_name as _missing_name

__getattr__ = _missing_name(__name__)
