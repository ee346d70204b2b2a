"""`tf.contrib.opt`: more optimisers."""

from rtensor.contrib.opt._lazy_adam import *
from rtensor.contrib.opt._scipy import *
from rtensor.core.missing import missing_name as _missing_name

__getattr__ = _missing_name(__name__)
