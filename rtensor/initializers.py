"""`tf.initializers`: recipes for a variable's first value."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.initializers import Constant as constant
from rtensor.ops.initializers import Ones as ones
from rtensor.ops.initializers import Zeros as zeros
from rtensor.ops.variables import global_variables_initializer as global_variables
from rtensor.ops.variables import local_variables_initializer as local_variables
from rtensor.ops.variables import variables_initializer as variables

__getattr__ = _missing_name(__name__)
