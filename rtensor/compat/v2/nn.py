"""`tf.compat.v2.nn`: `tf.nn` as TensorFlow 2 spells it."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor import nn as _nn
    from rtensor._engine.core.respelling import respelled as _respelled
    from rtensor.compat.v2.math import in_top_k as in_top_k
    from rtensor.nn import (
        all_candidate_sampler as all_candidate_sampler, atrous_conv2d as atrous_conv2d,
        atrous_conv2d_transpose as atrous_conv2d_transpose, avg_pool1d as avg_pool1d, avg_pool3d as avg_pool3d,
        batch_normalization as batch_normalization, bias_add as bias_add,
        bidirectional_dynamic_rnn as bidirectional_dynamic_rnn, compute_accidental_hits as compute_accidental_hits,
        conv1d_transpose as conv1d_transpose, conv_transpose as conv_transpose,
        ctc_beam_search_decoder_v2 as ctc_beam_search_decoder_v2, ctc_greedy_decoder as ctc_greedy_decoder,
        depthwise_conv2d_backprop_filter as depthwise_conv2d_backprop_filter,
        depthwise_conv2d_backprop_input as depthwise_conv2d_backprop_input,
        depthwise_conv2d_native as depthwise_conv2d_native,
        depthwise_conv2d_native_backprop_filter as depthwise_conv2d_native_backprop_filter,
        depthwise_conv2d_native_backprop_input as depthwise_conv2d_native_backprop_input, dynamic_rnn as dynamic_rnn,
        elu as elu, fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
        fused_batch_norm as fused_batch_norm, l2_loss as l2_loss, l2_normalize as l2_normalize,
        leaky_relu as leaky_relu, local_response_normalization as local_response_normalization,
        log_poisson_loss as log_poisson_loss, log_softmax as log_softmax,
        log_uniform_candidate_sampler as log_uniform_candidate_sampler, lrn as lrn, max_pool1d as max_pool1d,
        max_pool2d as max_pool2d, max_pool3d as max_pool3d, normalize_moments as normalize_moments, raw_rnn as raw_rnn,
        relu as relu, relu6 as relu6, rnn_cell as rnn_cell, selu as selu, sigmoid as sigmoid, softmax as softmax,
        softplus as softplus, softsign as softsign, static_bidirectional_rnn as static_bidirectional_rnn,
        static_rnn as static_rnn, swish as swish, tanh as tanh, top_k as top_k,
        uniform_candidate_sampler as uniform_candidate_sampler,
        weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits, zero_fraction as zero_fraction,
    )

    _SAMPLED = "weights biases labels inputs num_sampled num_classes num_true sampled_values remove_accidental_hits"
    avg_pool = _respelled(_nn.avg_pool, "input:value ksize strides padding data_format name")
    avg_pool2d = _respelled(_nn.avg_pool, "input:value ksize strides padding data_format name")
    conv1d = _respelled(_nn.conv1d, "input filters stride padding data_format dilations name")
    conv2d = _respelled(_nn.conv2d, "input filters strides padding data_format dilations name")
    conv2d_transpose = _respelled(
        _nn.conv2d_transpose, "input filters output_shape strides padding data_format dilations name",
    )
    conv3d = _respelled(_nn.conv3d, "input filters:filter strides padding data_format dilations name")
    conv3d_transpose = _respelled(
        _nn.conv3d_transpose, "input:value filters:filter output_shape strides padding data_format dilations name",
    )
    convolution = _respelled(
        _nn.convolution, "input filters:filter strides padding data_format dilations name",
        padding="VALID",
    )
    crelu = _respelled(_nn.crelu, "features axis name")
    ctc_beam_search_decoder = _respelled(
        _nn.ctc_beam_search_decoder, "inputs sequence_length beam_width top_paths", merge_repeated=False,
    )
    depthwise_conv2d = _respelled(
        _nn.depthwise_conv2d, "input filter strides padding data_format dilations name",
    )
    dropout = _respelled(_nn.dropout, "x rate noise_shape seed name")
    embedding_lookup = _respelled(_nn.embedding_lookup, "params ids max_norm name", partition_strategy="div")
    max_pool = _respelled(_nn.max_pool, "input:value ksize strides padding data_format name")
    moments = _respelled(_nn.moments, "x axes shift keepdims name")
    nce_loss = _respelled(_nn.nce_loss, f"{_SAMPLED} name", partition_strategy="div")
    pool = _respelled(
        _nn.pool, "input window_shape pooling_type strides padding data_format dilations name",
        padding="VALID",
    )
    sampled_softmax_loss = _respelled(
        _nn.sampled_softmax_loss, f"{_SAMPLED} seed name", partition_strategy="div",
    )
    separable_conv2d = _respelled(
        _nn.separable_conv2d,
        "input depthwise_filter pointwise_filter strides padding data_format dilations name",
    )
    sigmoid_cross_entropy_with_logits = _respelled(_nn.sigmoid_cross_entropy_with_logits, "labels logits name")
    softmax_cross_entropy_with_logits = _respelled(_nn.softmax_cross_entropy_with_logits_v2, "labels logits axis name")
    sparse_softmax_cross_entropy_with_logits = _respelled(
        _nn.sparse_softmax_cross_entropy_with_logits, "labels logits name",
    )
    sufficient_statistics = _respelled(_nn.sufficient_statistics, "x axes shift keepdims name")
    weighted_moments = _respelled(_nn.weighted_moments, "x axes frequency_weights keepdims name")

declare_names(__name__)
