"""`tf.dtypes`: element types."""

from rtensor._engine.core.dtypes import *
from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.casts import cast, complex

__getattr__ = _missing_name(__name__)
