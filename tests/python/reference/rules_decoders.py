"""Decoding in a loop: helpers, attention, beam search and `raw_rnn`. Variables have seeds of their own."""

import functools

import numpy as np

from reference.harness import attempt
from reference.networks import fed, fed_as, network

LENGTHS = np.int32([3, 1, 2])
WORDS, END = 5, 1


def _decoding(rule):
    @network(names=None)
    @functools.wraps(rule)
    def built(tf):
        tf.get_variable_scope().set_initializer(tf.random_uniform_initializer(-2, 2, seed=3))
        results = tf.nest.flatten(rule(tf, tf.contrib.seq2seq, tf.nn.rnn_cell))
        # What is known of the shapes before a run is not compared.
        return [tf.placeholder_with_default(x.stack() if isinstance(x, tf.TensorArray) else x, None) for x in results]

    return built


def _decode(tf, helper, scope, **options):
    seq2seq = tf.contrib.seq2seq
    decoder = seq2seq.BasicDecoder(tf.nn.rnn_cell.GRUCell(2), helper, fed(tf, 3, 2), tf.layers.Dense(WORDS))
    return seq2seq.dynamic_decode(decoder, scope=scope, **options)


@_decoding
def given_inputs(tf, seq2seq, cells):
    x, lengths = fed(tf, 3, 3, 2), fed_as(tf, LENGTHS)
    return [
        _decode(tf, seq2seq.TrainingHelper(x, lengths), None),
        _decode(tf, seq2seq.TrainingHelper(x, lengths - 1, True), "b", impute_finished=True, output_time_major=True),
        _decode(tf, seq2seq.TrainingHelper(x, lengths), "c", maximum_iterations=2),
    ]


@_decoding
def inputs_that_are_fed_back(tf, seq2seq, cells):
    table, starts = tf.get_variable("table", [WORDS, 2]), fed_as(tf, np.int32([0, 2, 4]))
    helpers = {
        "greedy": seq2seq.GreedyEmbeddingHelper(table, starts, END),
        "drawn": seq2seq.SampleEmbeddingHelper(lambda ids: tf.gather(table, ids), starts, END, 2.0, seed=4),
        "scheduled": seq2seq.ScheduledEmbeddingTrainingHelper(fed(tf, 3, 3, 2), LENGTHS, table, 0.5, False, 1, 2),
        "inferred": seq2seq.InferenceHelper(
            tf.tanh, [WORDS], tf.float32, fed(tf, 3, 2), lambda y: y[:, 0] > 0.5, lambda y: y[:, 1:3]
        ),
        "custom": seq2seq.CustomHelper(
            lambda: (starts > 3, fed(tf, 3, 2)),
            lambda time, outputs, state: starts + time,
            lambda time, outputs, state, sample_ids: (sample_ids > 1, outputs[:, :2], -state),
        ),
    }
    return [_decode(tf, helpers[key], key, impute_finished=True, maximum_iterations=3) for key in sorted(helpers)]


@_decoding
def attention(tf, seq2seq, cells):
    memory, lengths = fed(tf, 3, 3, 4), fed_as(tf, LENGTHS)
    cell = seq2seq.AttentionWrapper(cells.BasicLSTMCell(2), seq2seq.LuongAttention(2, memory, lengths, True), 3, True)
    start = cell.zero_state(tf.size(lengths), tf.float32)
    start = start.clone(cell_state=cells.LSTMStateTuple(fed(tf, 3, 2), fed(tf, 3, 2, seed=1)))
    return seq2seq.dynamic_decode(seq2seq.BasicDecoder(cell, seq2seq.TrainingHelper(fed(tf, 3, 3, 2), lengths), start))


@_decoding
def several_mechanisms(tf, seq2seq, cells):
    memory = fed(tf, 3, 3, 4)
    mechanisms = [
        seq2seq.BahdanauAttention(3, memory, LENGTHS, normalize=True, score_mask_value=-1.0),
        seq2seq.BahdanauAttention(2, memory, probability_fn=seq2seq.hardmax, custom_key_value_fn=lambda k, v: (k, k)),
    ]
    cell = seq2seq.AttentionWrapper(
        cells.GRUCell(2), mechanisms, output_attention=False, initial_cell_state=fed(tf, 3, 2), name="reader"
    )
    return tf.nn.dynamic_rnn(cell, fed(tf, 3, 2, 2), dtype=tf.float32)


def _search(tf, cell, state, **options):
    seq2seq, table = tf.contrib.seq2seq, tf.get_variable("table", [WORDS, 2])
    starts = fed_as(tf, np.int32([0, 2, 4]))
    decoder = seq2seq.BeamSearchDecoder(cell, table, starts, END, state, 3, tf.layers.Dense(WORDS), **options)
    results = seq2seq.dynamic_decode(decoder, maximum_iterations=4)
    return [tf.stop_gradient(x) for x in tf.nest.flatten(results)]


@_decoding
def beam_search(tf, seq2seq, cells):
    state = seq2seq.tile_batch(cells.LSTMStateTuple(fed(tf, 3, 2), fed(tf, 3, 2, seed=1)), 3)
    return _search(tf, cells.BasicLSTMCell(2), state), tf.get_variable("trained", [])


@_decoding
def beam_search_with_attention_and_penalties(tf, seq2seq, cells):
    memory, lengths = seq2seq.tile_batch((fed(tf, 3, 3, 4), fed_as(tf, LENGTHS)), 3)
    cell = seq2seq.AttentionWrapper(cells.GRUCell(2), seq2seq.BahdanauAttention(2, memory, lengths), 2, True)
    state = cell.zero_state(tf.size(lengths), tf.float32)
    return _search(tf, cell, state, length_penalty_weight=0.7, coverage_penalty_weight=0.3), tf.get_variable("w", [])


@_decoding
def a_loop_of_ones_own(tf, seq2seq, cells):
    x, lengths = fed(tf, 3, 2), fed_as(tf, LENGTHS)

    def plain(time, output, state, own):
        return time >= lengths, x if output is None else output, x if state is None else state, output, None

    def counting(time, output, state, own):
        if output is None:
            return lengths < 2, x, x, (tf.zeros([], tf.int32), tf.zeros([2])), 1.0
        return time >= lengths, -output, state, (lengths + time, output * 2), own + tf.reduce_sum(output)

    return tf.nn.raw_rnn(cells.GRUCell(2), plain)[:2], tf.nn.raw_rnn(cells.GRUCell(2), counting, scope="b")


def mistakes(tf):
    seq2seq, cell, memory = tf.contrib.seq2seq, tf.nn.rnn_cell.GRUCell(2), tf.ones([3, 4, 2])
    table, state, mechanism = tf.ones([WORDS, 2]), tf.ones([3, 2]), seq2seq.LuongAttention(3, memory)
    return [
        attempt(seq2seq.GreedyEmbeddingHelper, table, 0, END),
        attempt(seq2seq.BasicDecoder, cell, None, state),
        attempt(seq2seq.dynamic_decode, cell),
        attempt(seq2seq.tile_batch, 1.0, 2),
        attempt(seq2seq.BeamSearchDecoder, cell, table, [0, 0, 0], END, state, 2),
        attempt(seq2seq.AttentionWrapper, cell, mechanism, [1, 2]),
        attempt(seq2seq.AttentionWrapper(cell, mechanism), state, state),
        attempt(seq2seq.AttentionWrapper(cell, mechanism).zero_state, 2, tf.float32),
        attempt(mechanism, state, None),
    ]
