"""`tf.contrib.layers`: layers that take their defaults from `arg_scope`, with initialisers and regularisers."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor.contrib._initializers import (
        variance_scaling_initializer as variance_scaling_initializer, xavier_initializer as xavier_initializer,
        xavier_initializer_conv2d as xavier_initializer_conv2d,
    )
    from rtensor.contrib._optimize import (
        OPTIMIZER_CLS_NAMES as OPTIMIZER_CLS_NAMES, OPTIMIZER_SUMMARIES as OPTIMIZER_SUMMARIES,
        optimize_loss as optimize_loss,
    )
    from rtensor.contrib.layers import utils as utils
    from rtensor.contrib.layers._columns import (
        crossed_column as crossed_column, embedding_column as embedding_column,
        input_from_feature_columns as input_from_feature_columns, one_hot_column as one_hot_column,
        real_valued_column as real_valued_column, shared_embedding_columns as shared_embedding_columns,
        sparse_column_with_hash_bucket as sparse_column_with_hash_bucket,
        sparse_column_with_integerized_feature as sparse_column_with_integerized_feature,
        sparse_column_with_keys as sparse_column_with_keys,
        sparse_column_with_vocabulary_file as sparse_column_with_vocabulary_file,
        weighted_sparse_column as weighted_sparse_column,
    )
    from rtensor.contrib.layers._normalization import (
        batch_norm as batch_norm, instance_norm as instance_norm, layer_norm as layer_norm,
    )
    from rtensor.contrib.layers._plain import (
        avg_pool2d as avg_pool2d, avg_pool3d as avg_pool3d, dropout as dropout, flatten as flatten,
        max_pool2d as max_pool2d, max_pool3d as max_pool3d, maxout as maxout, one_hot_encoding as one_hot_encoding,
        repeat as repeat, softmax as softmax, stack as stack, unit_norm as unit_norm,
    )
    from rtensor.contrib.layers._regularizers import (
        apply_regularization as apply_regularization, l1_l2_regularizer as l1_l2_regularizer,
        l1_regularizer as l1_regularizer, l2_regularizer as l2_regularizer, sum_regularizer as sum_regularizer,
    )
    from rtensor.contrib.layers._weighted import (
        bias_add as bias_add, conv1d as conv1d, conv2d as conv2d, conv2d_transpose as conv2d_transpose,
        conv3d as conv3d, convolution as convolution, convolution1d as convolution1d, convolution2d as convolution2d,
        convolution2d_transpose as convolution2d_transpose, convolution3d as convolution3d,
        embed_sequence as embed_sequence, fully_connected as fully_connected, linear as linear, relu as relu,
        relu6 as relu6, separable_conv2d as separable_conv2d, separable_convolution2d as separable_convolution2d,
    )
    from rtensor.feature_column import bucketized_column as bucketized_column, make_parse_example_spec as _spec
    from rtensor.nn._sparse_embedding import safe_embedding_lookup_sparse as safe_embedding_lookup_sparse

    create_feature_spec_for_parsing = _spec

declare_names(__name__)
