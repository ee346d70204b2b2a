"""`tf.initializers`: recipes for a variable's first value."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.initializers import Constant as constant
from rtensor.ops.initializers import GlorotNormal as glorot_normal
from rtensor.ops.initializers import GlorotUniform as glorot_uniform
from rtensor.ops.initializers import Identity as identity
from rtensor.ops.initializers import Ones as ones
from rtensor.ops.initializers import Orthogonal as orthogonal
from rtensor.ops.initializers import RandomNormal as random_normal
from rtensor.ops.initializers import RandomUniform as random_uniform
from rtensor.ops.initializers import TruncatedNormal as truncated_normal
from rtensor.ops.initializers import UniformUnitScaling as uniform_unit_scaling
from rtensor.ops.initializers import VarianceScaling as variance_scaling
from rtensor.ops.initializers import Zeros as zeros
from rtensor.ops.initializers import he_normal, he_uniform, lecun_normal, lecun_uniform
from rtensor.ops.variables import global_variables_initializer as global_variables
from rtensor.ops.variables import local_variables_initializer as local_variables
from rtensor.ops.variables import variables_initializer as variables

__getattr__ = _missing_name(__name__)
