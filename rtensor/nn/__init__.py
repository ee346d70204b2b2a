"""`tf.nn`: the parts of neural networks."""

from rtensor._engine.core.namespaces import lazy_namespace as _lazy_namespace
from rtensor._engine.ops.activations import crelu, elu, leaky_relu, relu, relu6, selu, softplus, softsign, swish
from rtensor._engine.ops.bias import bias_add, relu_layer, xw_plus_b
from rtensor._engine.ops.blocks import depth_to_space, space_to_batch, space_to_depth
from rtensor._engine.ops.clipping import l2_loss, l2_normalize
from rtensor._engine.ops.convolution import (
    conv1d,
    conv1d_transpose,
    conv2d,
    conv2d_backprop_filter,
    conv2d_backprop_input,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
)
from rtensor._engine.ops.cross_entropy import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from rtensor._engine.ops.elementary import sigmoid, tanh
from rtensor._engine.ops.normalization import (
    batch_norm_with_global_normalization,
    batch_normalization,
    local_response_normalization,
    lrn,
    moments,
)
from rtensor._engine.ops.ordering import top_k
from rtensor._engine.ops.pooling import (
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
)
from rtensor._engine.ops.softmax import log_softmax, softmax
from rtensor.nn._batch_norm import fused_batch_norm
from rtensor.nn._candidates import (
    all_candidate_sampler,
    compute_accidental_hits,
    fixed_unigram_candidate_sampler,
    log_uniform_candidate_sampler,
    uniform_candidate_sampler,
)
from rtensor.nn._ctc import ctc_loss
from rtensor.nn._ctc_decoders import ctc_beam_search_decoder, ctc_beam_search_decoder_v2, ctc_greedy_decoder
from rtensor.nn._depthwise import (
    depthwise_conv2d,
    depthwise_conv2d_backprop_filter,
    depthwise_conv2d_backprop_input,
    depthwise_conv2d_native,
    separable_conv2d,
)
from rtensor.nn._dropout import dropout
from rtensor.nn._embedding import embedding_lookup
from rtensor.nn._metrics import in_top_k, zero_fraction
from rtensor.nn._sampled_losses import nce_loss, sampled_softmax_loss
from rtensor.nn._sparse_embedding import embedding_lookup_sparse, safe_embedding_lookup_sparse
from rtensor.nn._statistics import log_poisson_loss, normalize_moments, sufficient_statistics, weighted_moments
from rtensor.nn.dilation import atrous_conv2d, atrous_conv2d_transpose, convolution, pool

depthwise_conv2d_native_backprop_filter = depthwise_conv2d_backprop_filter
depthwise_conv2d_native_backprop_input = depthwise_conv2d_backprop_input

__getattr__, __dir__ = _lazy_namespace(__name__, modules=["rnn_cell"], parts=["nn.recurrence"])
