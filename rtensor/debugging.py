"""`tf.debugging`: checks that a run makes."""

from rtensor._engine.control.assertions import *
from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.finiteness import check_numerics
from rtensor._engine.ops.finiteness import verify_tensor_all_finite as assert_all_finite
from rtensor._engine.ops.logic import is_finite, is_inf, is_nan

__getattr__ = _missing_name(__name__)
