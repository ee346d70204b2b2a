"""`tf.nn`: the parts of neural networks."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.activations import (
        crelu as crelu, elu as elu, leaky_relu as leaky_relu, relu as relu, relu6 as relu6, selu as selu,
        softplus as softplus, softsign as softsign, swish as swish,
    )
    from rtensor._engine.ops.bias import bias_add as bias_add, relu_layer as relu_layer, xw_plus_b as xw_plus_b
    from rtensor._engine.ops.blocks import (
        depth_to_space as depth_to_space, space_to_batch as space_to_batch, space_to_depth as space_to_depth,
    )
    from rtensor._engine.ops.clipping import l2_loss as l2_loss, l2_normalize as l2_normalize
    from rtensor._engine.ops.convolution import (
        conv1d as conv1d, conv1d_transpose as conv1d_transpose, conv2d as conv2d,
        conv2d_backprop_filter as conv2d_backprop_filter, conv2d_backprop_input as conv2d_backprop_input,
        conv2d_transpose as conv2d_transpose, conv3d as conv3d, conv3d_backprop_filter as conv3d_backprop_filter,
        conv3d_transpose as conv3d_transpose,
    )
    from rtensor._engine.ops.cross_entropy import (
        sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
        softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
        softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2,
        sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
        weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits,
    )
    from rtensor._engine.ops.elementary import sigmoid as sigmoid, tanh as tanh
    from rtensor._engine.ops.normalization import (
        batch_norm_with_global_normalization as batch_norm_with_global_normalization,
        batch_normalization as batch_normalization, local_response_normalization as local_response_normalization,
        lrn as lrn, moments as moments,
    )
    from rtensor._engine.ops.ordering import top_k as top_k
    from rtensor._engine.ops.pooling import (
        avg_pool as avg_pool, avg_pool1d as avg_pool1d, avg_pool2d as avg_pool2d, avg_pool3d as avg_pool3d,
        max_pool as max_pool, max_pool1d as max_pool1d, max_pool2d as max_pool2d, max_pool3d as max_pool3d,
    )
    from rtensor._engine.ops.softmax import log_softmax as log_softmax, softmax as softmax
    from rtensor.image._patches import (
        dilation2d as dilation2d, erosion2d as erosion2d, max_pool_with_argmax as max_pool_with_argmax,
    )
    from rtensor.nn import rnn_cell as rnn_cell
    from rtensor.nn._batch_norm import fused_batch_norm as fused_batch_norm
    from rtensor.nn._candidates import (
        all_candidate_sampler as all_candidate_sampler, compute_accidental_hits as compute_accidental_hits,
        fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler,
        uniform_candidate_sampler as uniform_candidate_sampler,
    )
    from rtensor.nn._ctc import ctc_loss as ctc_loss
    from rtensor.nn._ctc_decoders import (
        ctc_beam_search_decoder as ctc_beam_search_decoder, ctc_beam_search_decoder_v2 as ctc_beam_search_decoder_v2,
        ctc_greedy_decoder as ctc_greedy_decoder,
    )
    from rtensor.nn._ctc_labels import (
        collapse_repeated as collapse_repeated, ctc_loss_v2 as ctc_loss_v2, ctc_unique_labels as ctc_unique_labels,
    )
    from rtensor.nn._depthwise import (
        depthwise_conv2d as depthwise_conv2d, depthwise_conv2d_backprop_filter as depthwise_conv2d_backprop_filter,
        depthwise_conv2d_backprop_input as depthwise_conv2d_backprop_input,
        depthwise_conv2d_native as depthwise_conv2d_native, separable_conv2d as separable_conv2d,
    )
    from rtensor.nn._dropout import dropout as dropout
    from rtensor.nn._embedding import embedding_lookup as embedding_lookup
    from rtensor.nn._fractional import (
        fractional_avg_pool as fractional_avg_pool, fractional_max_pool as fractional_max_pool,
    )
    from rtensor.nn._layouts import (
        avg_pool_v2 as avg_pool_v2, conv_transpose as conv_transpose, max_pool_v2 as max_pool_v2,
    )
    from rtensor.nn._metrics import in_top_k as in_top_k, zero_fraction as zero_fraction
    from rtensor.nn._replicas import (
        compute_average_loss as compute_average_loss, scale_regularization_loss as scale_regularization_loss,
    )
    from rtensor.nn._sampled_losses import nce_loss as nce_loss, sampled_softmax_loss as sampled_softmax_loss
    from rtensor.nn._sparse_embedding import (
        embedding_lookup_sparse as embedding_lookup_sparse,
        safe_embedding_lookup_sparse as safe_embedding_lookup_sparse,
    )
    from rtensor.nn._statistics import (
        log_poisson_loss as log_poisson_loss, normalize_moments as normalize_moments,
        sufficient_statistics as sufficient_statistics, weighted_moments as weighted_moments,
    )
    from rtensor.nn.dilation import (
        atrous_conv2d as atrous_conv2d, atrous_conv2d_transpose as atrous_conv2d_transpose, convolution as convolution,
        pool as pool, with_space_to_batch as with_space_to_batch,
    )
    from rtensor.nn.recurrence import (
        bidirectional_dynamic_rnn as bidirectional_dynamic_rnn, dynamic_rnn as dynamic_rnn, raw_rnn as raw_rnn,
        static_bidirectional_rnn as static_bidirectional_rnn, static_rnn as static_rnn,
        static_state_saving_rnn as static_state_saving_rnn,
    )

    depthwise_conv2d_native_backprop_filter = depthwise_conv2d_backprop_filter
    depthwise_conv2d_native_backprop_input = depthwise_conv2d_backprop_input
    conv3d_backprop_filter_v2 = conv3d_backprop_filter

declare_names(__name__)
