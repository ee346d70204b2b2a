"""`tf.contrib.framework`: default arguments by block, and helpers for variables."""

from rtensor import nest
from rtensor.contrib.framework._arg_scope import *
from rtensor.contrib.framework._variables import *
from rtensor.core.missing import missing_name as _missing_name
from rtensor.ops.constants import is_tensor
from rtensor.train.checkpoints import init_from_checkpoint, list_variables, load_checkpoint, load_variable
from rtensor.train.steps import assert_global_step, create_global_step, get_global_step, get_or_create_global_step

__getattr__ = _missing_name(__name__)
