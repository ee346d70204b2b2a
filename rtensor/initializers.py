"""`tf.initializers`: recipes for a variable's first value."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.variables.initializers import Constant as constant
from rtensor._engine.variables.initializers import GlorotNormal as glorot_normal
from rtensor._engine.variables.initializers import GlorotUniform as glorot_uniform
from rtensor._engine.variables.initializers import Identity as identity
from rtensor._engine.variables.initializers import Ones as ones
from rtensor._engine.variables.initializers import Orthogonal as orthogonal
from rtensor._engine.variables.initializers import RandomNormal as random_normal
from rtensor._engine.variables.initializers import RandomUniform as random_uniform
from rtensor._engine.variables.initializers import TruncatedNormal as truncated_normal
from rtensor._engine.variables.initializers import UniformUnitScaling as uniform_unit_scaling
from rtensor._engine.variables.initializers import VarianceScaling as variance_scaling
from rtensor._engine.variables.initializers import Zeros as zeros
from rtensor._engine.variables.initializers import he_normal, he_uniform, lecun_normal, lecun_uniform
from rtensor._engine.variables.variable import global_variables_initializer as global_variables
from rtensor._engine.variables.variable import local_variables_initializer as local_variables
from rtensor._engine.variables.variable import variables_initializer as variables

__getattr__ = _missing_name(__name__)
