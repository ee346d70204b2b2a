"""`tf.keras.backend`: the part that the package Keras 2.3 leaves to TensorFlow."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.keras.backend._functions import function as function
    from rtensor.keras.backend._losses import (
        binary_crossentropy as binary_crossentropy, categorical_crossentropy as categorical_crossentropy,
        hard_sigmoid as hard_sigmoid, sparse_categorical_crossentropy as sparse_categorical_crossentropy,
    )
    from rtensor.keras.backend._recurrence import rnn as rnn
    from rtensor.keras.backend._state import (
        clear_session as clear_session, epsilon as epsilon, floatx as floatx, get_session as get_session,
        get_uid as get_uid, image_data_format as image_data_format, learning_phase as learning_phase,
        manual_variable_initialization as manual_variable_initialization, reset_uids as reset_uids,
        set_epsilon as set_epsilon, set_floatx as set_floatx, set_image_data_format as set_image_data_format,
        set_learning_phase as set_learning_phase, set_session as set_session,
    )
    from rtensor.keras.backend._values import (
        batch_get_value as batch_get_value, batch_set_value as batch_set_value, cast_to_floatx as cast_to_floatx,
        constant as constant, get_value as get_value, placeholder as placeholder, random_binomial as random_binomial,
        random_normal as random_normal, random_uniform as random_uniform, set_value as set_value,
        truncated_normal as truncated_normal, variable as variable,
    )

declare_names(__name__)
