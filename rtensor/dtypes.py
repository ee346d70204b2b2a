"""`tf.dtypes`: element types."""

from rtensor.core.dtypes import *
from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.casts import cast, complex

__getattr__ = _missing_name(__name__)
