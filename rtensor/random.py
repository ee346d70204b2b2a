"""`tf.random`: the later spelling of the random ops."""

from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.distributions import random_gamma as gamma
from rtensor.ops.distributions import random_poisson as poisson
from rtensor.ops.random import categorical, multinomial, truncated_normal
from rtensor.ops.random import random_normal as normal
from rtensor.ops.random import random_shuffle as shuffle
from rtensor.ops.random import random_uniform as uniform
from rtensor.ops.seeds import *

__getattr__ = _missing_name(__name__)
