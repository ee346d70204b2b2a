"""`tf.compat.v2`: TensorFlow 2's spelling of what rtensor has.

Importing it turns on TensorFlow 2's behaviour, eager mode included, unless the program has chosen graph mode or has
begun to build a graph.
"""

import sys as _sys

import rtensor as _tf
from rtensor._engine.core.defaults import switches as _switches
from rtensor._engine.core.missing import missing_name as _missing_name
from rtensor._engine.core.modes import has_begun_a_graph as _has_begun_a_graph
from rtensor._engine.core.respelling import respelled as _respelled
from rtensor.compat._respelling import bincount as _bincount
from rtensor.compat._respelling import namespace as _namespace

_linalg, _math, _nn, _random = (getattr(_tf, name) for name in ("linalg", "math", "nn", "random"))

#: The names whose arguments mean the same in both versions, by position and by keyword.
_UNCHANGED = """
    AggregationMethod DType DeviceSpec GradientTape Graph IndexedSlices Operation Tensor TensorShape
    UnconnectedGradients VariableAggregation VariableSynchronization __version__ abs acos acosh add add_n argsort
    as_dtype asin asinh atan atan2 atanh bool broadcast_to cast clip_by_global_norm clip_by_norm clip_by_value compat
    complex complex128 complex64 concat constant constant_initializer control_dependencies cos cosh cumsum
    custom_gradient divide double dtypes dynamic_partition dynamic_stitch einsum enable_v2_behavior equal errors
    executing_eagerly exp expand_dims eye fill float16 float32 float64 floor get_static_value greater greater_equal
    group half identity identity_n init_scope int16 int32 int64 int8 is_tensor less less_equal linspace logical_and
    logical_not logical_or matmul maximum minimum multiply name_scope negative newaxis no_op norm not_equal one_hot
    ones ones_initializer pow range rank realdiv reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean
    reduce_min reduce_prod reduce_sum reshape reverse round scalar_mul scatter_nd sigmoid sign sin sinh slice sort
    split sqrt square squeeze stack stop_gradient strided_slice string subtract tan tanh tensordot tile truediv
    truncatediv truncatemod uint16 uint32 uint64 uint8 unique unique_with_counts unstack zeros zeros_initializer
    Assert RegisterGradient TensorArray bitcast broadcast_dynamic_shape broadcast_static_shape ensure_shape foldl foldr
    histogram_fixed_width map_fn meshgrid nest no_gradient numpy_function print repeat roll scan searchsorted
    sequence_mask shape_n switch_case tensor_scatter_nd_add tensor_scatter_nd_sub tensor_scatter_nd_update
"""
globals().update({name: getattr(_tf, name) for name in _UNCHANGED.split()})

Variable = _tf.Variable
where = _tf.where_v2
argmax = _respelled(_tf.argmax, "input axis output_type name")
argmin = _respelled(_tf.argmin, "input axis output_type name")
boolean_mask = _respelled(_tf.boolean_mask, "tensor mask axis name")
cond = _respelled(_tf.cond, "pred true_fn false_fn name", strict=True)
convert_to_tensor = _respelled(_tf.convert_to_tensor, "value dtype dtype_hint name")
device = _respelled(_tf.device, "device_name:device_name_or_function")
gather = _respelled(_tf.gather, "params indices validate_indices axis batch_dims name")
gather_nd = _respelled(_tf.gather_nd, "params indices batch_dims name")
gradients = _respelled(
    _tf.gradients, "ys xs grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients"
)
hessians = _respelled(_tf.hessians, "ys xs gate_gradients aggregation_method name")
ones_like = _respelled(_tf.ones_like, "input:tensor dtype name")
pad = _respelled(_tf.pad, "tensor paddings mode constant_values name")
random_normal_initializer = _respelled(_tf.random_normal_initializer, "mean stddev seed", stddev=0.05)
random_uniform_initializer = _respelled(_tf.random_uniform_initializer, "minval maxval seed", minval=-0.05, maxval=0.05)
shape = _respelled(_tf.shape, "input out_type name")
size = _respelled(_tf.size, "input out_type name")
transpose = _respelled(_tf.transpose, "a perm conjugate name")
tuple = _respelled(_tf.tuple, "tensors control_inputs name")
while_loop = _respelled(
    _tf.while_loop,
    "cond body loop_vars shape_invariants parallel_iterations back_prop swap_memory maximum_iterations name",
    return_same_structure=True,
)
zeros_like = _respelled(_tf.zeros_like, "input:tensor dtype name")


_SAMPLED = "weights biases labels inputs num_sampled num_classes num_true sampled_values remove_accidental_hits"

linalg = _namespace(_linalg, ["LinearOperatorLowerTriangular", "transpose"])
math = _namespace(
    _math,
    argmax=argmax,
    argmin=argmin,
    bincount=_bincount,
    confusion_matrix=_respelled(_math.confusion_matrix, "labels predictions num_classes weights dtype name"),
    count_nonzero=_respelled(_math.count_nonzero, "input axis keepdims dtype name"),
    in_top_k=_respelled(_math.in_top_k, "targets predictions k name"),
)
nn = _namespace(
    _nn,
    [
        "batch_norm_with_global_normalization",
        "conv2d_backprop_filter",
        "conv2d_backprop_input",
        "ctc_loss",
        "depth_to_space",
        "embedding_lookup_sparse",
        "relu_layer",
        "safe_embedding_lookup_sparse",
        "space_to_batch",
        "space_to_depth",
        "softmax_cross_entropy_with_logits_v2",
        "xw_plus_b",
    ],
    avg_pool=_respelled(_nn.avg_pool, "input:value ksize strides padding data_format name"),
    avg_pool2d=_respelled(_nn.avg_pool, "input:value ksize strides padding data_format name"),
    conv1d=_respelled(_nn.conv1d, "input filters stride padding data_format dilations name"),
    conv2d=_respelled(_nn.conv2d, "input filters strides padding data_format dilations name"),
    conv2d_transpose=_respelled(
        _nn.conv2d_transpose, "input filters output_shape strides padding data_format dilations name"
    ),
    conv3d=_respelled(_nn.conv3d, "input filters:filter strides padding data_format dilations name"),
    conv3d_transpose=_respelled(
        _nn.conv3d_transpose, "input:value filters:filter output_shape strides padding data_format dilations name"
    ),
    convolution=_respelled(
        _nn.convolution,
        "input filters:filter strides padding data_format dilations name | dilation_rate",
        padding="VALID",
    ),
    crelu=_respelled(_nn.crelu, "features axis name"),
    ctc_beam_search_decoder=_respelled(
        _nn.ctc_beam_search_decoder, "inputs sequence_length beam_width top_paths", merge_repeated=False
    ),
    depthwise_conv2d=_respelled(_nn.depthwise_conv2d, "input filter strides padding data_format dilations name | rate"),
    dropout=_respelled(_nn.dropout, "x rate noise_shape seed name"),
    embedding_lookup=_respelled(_nn.embedding_lookup, "params ids max_norm name", partition_strategy="div"),
    in_top_k=math.in_top_k,
    max_pool=_respelled(_nn.max_pool, "input:value ksize strides padding data_format name"),
    moments=_respelled(_nn.moments, "x axes shift keepdims name"),
    nce_loss=_respelled(_nn.nce_loss, f"{_SAMPLED} name | partition_strategy", partition_strategy="div"),
    pool=_respelled(
        _nn.pool,
        "input window_shape pooling_type strides padding data_format dilations name | dilation_rate",
        padding="VALID",
    ),
    sampled_softmax_loss=_respelled(
        _nn.sampled_softmax_loss, f"{_SAMPLED} seed name | partition_strategy", partition_strategy="div"
    ),
    separable_conv2d=_respelled(
        _nn.separable_conv2d,
        "input depthwise_filter pointwise_filter strides padding data_format dilations name | rate",
    ),
    sigmoid_cross_entropy_with_logits=_respelled(_nn.sigmoid_cross_entropy_with_logits, "labels logits name"),
    softmax_cross_entropy_with_logits=_respelled(_nn.softmax_cross_entropy_with_logits_v2, "labels logits axis name"),
    sparse_softmax_cross_entropy_with_logits=_respelled(
        _nn.sparse_softmax_cross_entropy_with_logits, "labels logits name"
    ),
    sufficient_statistics=_respelled(_nn.sufficient_statistics, "x axes shift keepdims name | keep_dims"),
    weighted_moments=_respelled(_nn.weighted_moments, "x axes frequency_weights keepdims name | keep_dims"),
)
random = _namespace(
    _random,
    ["get_seed", "multinomial", "set_random_seed"],
    poisson=_respelled(_random.poisson, "shape lam dtype seed name"),
    set_seed=_tf.set_random_seed,
)
_sys.modules.update({module.__name__: module for module in (linalg, math, nn, random)})

__getattr__ = _missing_name(__name__)

if _switches.eager or (_switches.eager is None and not _has_begun_a_graph()):
    _tf.enable_v2_behavior()
