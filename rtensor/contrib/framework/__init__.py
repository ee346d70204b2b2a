"""`tf.contrib.framework`: default arguments by block, and helpers for variables."""

from rtensor import nest
from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.core.respelling import respelled as _respelled
from rtensor._engine.ops.constants import is_tensor
from rtensor.contrib._arg_scope import *
from rtensor.contrib._variables import *
from rtensor.train import checkpoints as _checkpoints
from rtensor.train.steps import assert_global_step, create_global_step, get_global_step, get_or_create_global_step

init_from_checkpoint = _respelled(_checkpoints.init_from_checkpoint, "checkpoint_dir:ckpt_dir_or_file assignment_map")
list_variables = _respelled(_checkpoints.list_variables, "checkpoint_dir:ckpt_dir_or_file")
load_checkpoint = _respelled(_checkpoints.load_checkpoint, "filepattern:ckpt_dir_or_file")
load_variable = _respelled(_checkpoints.load_variable, "checkpoint_dir:ckpt_dir_or_file name")

__getattr__ = _missing_name(__name__)
