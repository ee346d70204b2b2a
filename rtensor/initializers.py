"""`tf.initializers`: recipes for a variable's first value."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.initializers import Constant as constant, Ones as ones, Zeros as zeros
from rtensor.ops.variables import global_variables_initializer as global_variables, local_variables_initializer as local_variables, variables_initializer as variables

__getattr__ = _missing_name(__name__)
