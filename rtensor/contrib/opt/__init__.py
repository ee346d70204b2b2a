"""`tf.contrib.opt`: more optimisers."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.contrib.opt._lazy_adam import *
from rtensor.contrib.opt._scipy import *

__getattr__ = _missing_name(__name__)
