"""`tf.contrib.layers`: layers that take their defaults from `arg_scope`, with initialisers and regularisers."""

from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor.contrib._initializers import *
from rtensor.contrib._optimize import *
from rtensor.contrib.layers import utils
from rtensor.contrib.layers._normalization import *
from rtensor.contrib.layers._plain import *
from rtensor.contrib.layers._regularizers import *
from rtensor.contrib.layers._weighted import *
from rtensor.nn import safe_embedding_lookup_sparse

__getattr__ = _missing_name(__name__)
