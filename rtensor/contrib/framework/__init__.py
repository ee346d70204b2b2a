"""`tf.contrib.framework`: default arguments by block, and helpers for variables."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor._engine.core.conversion import is_tensor as is_tensor
    from rtensor._engine.variables import orthogonal_filters as _orthogonal_filters
    from rtensor.contrib._arg_scope import (
        add_arg_scope as add_arg_scope, arg_scope as arg_scope, current_arg_scope as current_arg_scope,
        has_arg_scope as has_arg_scope,
    )
    from rtensor.contrib._variables import (
        add_model_variable as add_model_variable, assign_from_checkpoint_fn as assign_from_checkpoint_fn,
        filter_variables as filter_variables, get_local_variables as get_local_variables,
        get_model_variables as get_model_variables, get_trainable_variables as get_trainable_variables,
        get_unique_variable as get_unique_variable, get_variables as get_variables,
        get_variables_by_name as get_variables_by_name, get_variables_by_suffix as get_variables_by_suffix,
        get_variables_to_restore as get_variables_to_restore, local_variable as local_variable,
        model_variable as model_variable, variable as variable,
    )
    from rtensor.contrib.framework import nest as nest
    from rtensor.contrib.framework._smart_cond import (
        smart_cond as smart_cond, smart_constant_value as smart_constant_value,
    )
    from rtensor.train import checkpoints as _checkpoints
    from rtensor.train.steps import (
        assert_global_step as assert_global_step, create_global_step as create_global_step,
        get_global_step as get_global_step, get_or_create_global_step as get_or_create_global_step,
    )

    init_from_checkpoint = _respelled(
        _checkpoints.init_from_checkpoint, "checkpoint_dir:ckpt_dir_or_file assignment_map",
    )
    list_variables = _respelled(_checkpoints.list_variables, "checkpoint_dir:ckpt_dir_or_file")
    load_checkpoint = _respelled(_checkpoints.load_checkpoint, "filepattern:ckpt_dir_or_file")
    load_variable = _respelled(_checkpoints.load_variable, "checkpoint_dir:ckpt_dir_or_file name")
    convolutional_delta_orthogonal = _orthogonal_filters.ConvolutionDeltaOrthogonal
    convolutional_orthogonal_1d = _orthogonal_filters.ConvolutionOrthogonal1D
    convolutional_orthogonal_2d = _orthogonal_filters.ConvolutionOrthogonal2D
    convolutional_orthogonal_3d = _orthogonal_filters.ConvolutionOrthogonal3D

declare_names(__name__)
