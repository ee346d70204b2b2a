"""`tf.initializers`: recipes for a variable's first value."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.variables import initializers as _initializers, sets as _sets
    from rtensor._engine.variables.initializers import (
        he_normal as he_normal, he_uniform as he_uniform, lecun_normal as lecun_normal, lecun_uniform as lecun_uniform,
    )
    from rtensor.data.tables import tables_initializer as tables_initializer

    constant = _initializers.Constant
    global_variables = _sets.global_variables_initializer
    glorot_normal = _initializers.GlorotNormal
    glorot_uniform = _initializers.GlorotUniform
    identity = _initializers.Identity
    local_variables = _sets.local_variables_initializer
    ones = _initializers.Ones
    orthogonal = _initializers.Orthogonal
    random_normal = _initializers.RandomNormal
    random_uniform = _initializers.RandomUniform
    truncated_normal = _initializers.TruncatedNormal
    uniform_unit_scaling = _initializers.UniformUnitScaling
    variables = _sets.variables_initializer
    variance_scaling = _initializers.VarianceScaling
    zeros = _initializers.Zeros

declare_names(__name__)
