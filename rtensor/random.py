"""`tf.random`: the later spelling of the random ops."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.ops.distributions import random_gamma as gamma
from rtensor._engine.ops.distributions import random_poisson as poisson
from rtensor._engine.ops.random import categorical, multinomial, truncated_normal
from rtensor._engine.ops.random import random_normal as normal
from rtensor._engine.ops.random import random_shuffle as shuffle
from rtensor._engine.ops.random import random_uniform as uniform
from rtensor._engine.ops.seeds import *

__getattr__ = _missing_name(__name__)
