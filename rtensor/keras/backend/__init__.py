"""`tf.keras.backend`, with the further names that `tensorflow.python.keras.backend` and Keras 2 have."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.core.scopes import name_scope as name_scope
    from rtensor.keras.backend._activations import (
        elu as elu, hard_sigmoid as hard_sigmoid, relu as relu, sigmoid as sigmoid, softmax as softmax,
        softplus as softplus, softsign as softsign, tanh as tanh,
    )
    from rtensor.keras.backend._control import (
        foldl as foldl, foldr as foldr, gradients as gradients, identity as identity, in_test_phase as in_test_phase,
        in_train_phase as in_train_phase, map_fn as map_fn, print_tensor as print_tensor,
        stop_gradient as stop_gradient, switch as switch,
    )
    from rtensor.keras.backend._ctc import (
        ctc_batch_cost as ctc_batch_cost, ctc_decode as ctc_decode,
        ctc_label_dense_to_sparse as ctc_label_dense_to_sparse,
    )
    from rtensor.keras.backend._functions import function as function
    from rtensor.keras.backend._losses import (
        binary_crossentropy as binary_crossentropy, categorical_crossentropy as categorical_crossentropy,
        sparse_categorical_crossentropy as sparse_categorical_crossentropy,
    )
    from rtensor.keras.backend._math import (
        abs as abs, all as all, any as any, argmax as argmax, argmin as argmin, batch_dot as batch_dot, cast as cast,
        clip as clip, cos as cos, cumprod as cumprod, cumsum as cumsum, dot as dot, equal as equal, exp as exp,
        greater as greater, greater_equal as greater_equal, in_top_k as in_top_k, l2_normalize as l2_normalize,
        less as less, less_equal as less_equal, log as log, logsumexp as logsumexp, max as max, maximum as maximum,
        mean as mean, min as min, minimum as minimum, not_equal as not_equal, pow as pow, prod as prod, round as round,
        sign as sign, sin as sin, sqrt as sqrt, square as square, std as std, sum as sum, var as var,
    )
    from rtensor.keras.backend._random import (
        dropout as dropout, random_binomial as random_binomial, random_normal as random_normal,
        random_normal_variable as random_normal_variable, random_uniform as random_uniform,
        random_uniform_variable as random_uniform_variable, truncated_normal as truncated_normal,
    )
    from rtensor.keras.backend._recurrence import rnn as rnn
    from rtensor.keras.backend._settings import (
        backend as backend, epsilon as epsilon, floatx as floatx, image_data_format as image_data_format,
        set_epsilon as set_epsilon, set_floatx as set_floatx, set_image_data_format as set_image_data_format,
    )
    from rtensor.keras.backend.shapes import (
        arange as arange, batch_flatten as batch_flatten, concatenate as concatenate, count_params as count_params,
        dtype as dtype, expand_dims as expand_dims, flatten as flatten, gather as gather, int_shape as int_shape,
        is_sparse as is_sparse, ndim as ndim, one_hot as one_hot, permute_dimensions as permute_dimensions,
        repeat as repeat, repeat_elements as repeat_elements, reshape as reshape, resize_images as resize_images,
        resize_volumes as resize_volumes, reverse as reverse, shape as shape, spatial_2d_padding as spatial_2d_padding,
        spatial_3d_padding as spatial_3d_padding, squeeze as squeeze, stack as stack,
        temporal_padding as temporal_padding, tile as tile, to_dense as to_dense, transpose as transpose,
    )
    from rtensor.keras.backend._state import (
        clear_session as clear_session, forget_variables as forget_variables,
        get_graph as get_graph, get_session as get_session, get_uid as get_uid,
        global_learning_phase_is_set as global_learning_phase_is_set, learning_phase as learning_phase,
        learning_phase_scope as learning_phase_scope, manual_variable_initialization as manual_variable_initialization,
        reset_uids as reset_uids, session_for as session_for, set_learning_phase as set_learning_phase,
        set_session as set_session, symbolic_learning_phase as symbolic_learning_phase,
        track_tf_optimizer as track_tf_optimizer, track_variable as track_variable,
        unique_object_name as unique_object_name,
    )
    from rtensor.keras.backend._values import (
        batch_get_value as batch_get_value, batch_set_value as batch_set_value, cast_to_floatx as cast_to_floatx,
        constant as constant, eval as eval, eye as eye, get_value as get_value, is_keras_tensor as is_keras_tensor,
        is_placeholder as is_placeholder, moving_average_update as moving_average_update, ones as ones,
        ones_like as ones_like, placeholder as placeholder, set_value as set_value, update as update,
        update_add as update_add, update_sub as update_sub, variable as variable, zeros as zeros,
        zeros_like as zeros_like,
    )
    from rtensor.keras.backend._windows import (
        batch_normalization as batch_normalization, bias_add as bias_add, conv1d as conv1d, conv2d as conv2d,
        conv2d_transpose as conv2d_transpose, conv3d as conv3d, conv3d_transpose as conv3d_transpose,
        depthwise_conv2d as depthwise_conv2d, local_conv as local_conv, local_conv1d as local_conv1d,
        local_conv2d as local_conv2d, normalize_batch_in_training as normalize_batch_in_training, pool2d as pool2d,
        pool3d as pool3d, separable_conv1d as separable_conv1d, separable_conv2d as separable_conv2d,
    )

declare_names(__name__)
