"""Recurrent cells and the ways to run them: the same variables and seeded numbers."""

import json

import numpy as np

from reference.harness import attempt, fractions
from reference.networks import fed, fed_as, network

LENGTHS = np.int32([2, 0, 1])


@network
def one_step_of_each_cell(tf):
    cells, x, h = tf.nn.rnn_cell, fed(tf, 2, 3), fed(tf, 2, 2, seed=1)
    state = cells.LSTMStateTuple(h, h * 2)
    return [
        cells.BasicRNNCell(2, tf.nn.relu)(x, h),
        cells.GRUCell(2)(x, h, scope="named"),
        cells.BasicLSTMCell(2, 0.5)(x, state),
        cells.BasicLSTMCell(1, state_is_tuple=False)(x, h),
        cells.LSTMCell(2, True, 0.5, num_proj=2, proj_clip=0.1)(x, state),
        cells.LSTMCell(1, state_is_tuple=False)(x, h),
        cells.ResidualWrapper(cells.DeviceWrapper(cells.GRUCell(2), "/cpu:0"))(h, h),
    ]


@network(names=False)
def an_unrolled_stack_with_dropout(tf):
    cells = tf.contrib.rnn
    first = cells.DropoutWrapper(cells.BasicLSTMCell(2), 0.75, fed_as(tf, np.float32(0.5)), 0.75)
    second = cells.DropoutWrapper(cells.GRUCell(2), 0.5, 0.75, 0.75, True, 2, tf.float32, seed=3)
    stack = cells.MultiRNNCell([first, second])
    return cells.static_rnn(stack, tf.unstack(fed(tf, 3, 2, 2), axis=1), dtype=tf.float32)


@network(names=False)
def a_cell_of_ones_own(tf):
    class Leaky(tf.nn.rnn_cell.RNNCell):
        state_size = output_size = 2

        def call(self, inputs, state):
            state = state * tf.get_variable("leak", [2]) + inputs
            return state, state

    cell, x = Leaky(), fed(tf, 2, 3, 2)
    both = tf.nn.static_bidirectional_rnn(cell, Leaky(), tf.unstack(x, axis=1), dtype=tf.float32)
    flat = tf.nn.rnn_cell.MultiRNNCell([Leaky(), tf.nn.rnn_cell.BasicLSTMCell(1, state_is_tuple=False)], False)
    return both, tf.nn.dynamic_rnn(flat, x, dtype=tf.float32), cell.trainable_weights


@network(names=None)
def unrolled_steps_stop_at_each_length(tf):
    steps, cells = tf.unstack(fed(tf, 3, 3, 2), axis=1), tf.contrib.rnn
    with tf.variable_scope("net", initializer=tf.random_normal_initializer(seed=1)):
        forward, backward = [cells.LSTMBlockCell(2)], [cells.BasicRNNCell(1)]
        return cells.stack_bidirectional_rnn(forward, backward, steps, None, None, tf.float32, fed_as(tf, LENGTHS))


@network(names=False)
def a_loop_over_a_stack_with_dropout(tf):
    cells, keep = tf.nn.rnn_cell, fed_as(tf, np.float32(0.75))
    stack = cells.MultiRNNCell(
        [cells.DropoutWrapper(kind(2), 1.0, keep) for kind in (cells.BasicLSTMCell, cells.GRUCell)]
    )
    # With steps in parallel, TensorFlow hands out its masks in any order.
    outputs, state = tf.nn.dynamic_rnn(stack, fed(tf, 2, 3, 2), dtype=tf.float32, parallel_iterations=1)
    return tf.layers.dense(outputs[:, -1], 2), state


@network(names=False)
def loops_of_known_sizes_and_given_states(tf):
    cell, x = tf.contrib.rnn.OutputProjectionWrapper(tf.contrib.rnn.LSTMCell(2), 1), fed(tf, 3, 3, 2, batch=3)
    first = tf.nn.dynamic_rnn(cell, x, [3, 1, 2], cell.zero_state(3, tf.float32))
    return first, tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(1), x, dtype=tf.float32, time_major=True, scope="other")


@network(names=False)
def loops_both_ways_stop_at_each_length(tf):
    cells, x, lengths = tf.contrib.rnn, fed(tf, 3, 3, 2), fed_as(tf, LENGTHS)
    outputs, states = tf.nn.bidirectional_dynamic_rnn(cells.GRUCell(2), cells.LSTMCell(1), x, lengths, dtype=tf.float32)
    pair = [[cells.BasicRNNCell(1)] for _ in range(2)]
    return outputs, states, cells.stack_bidirectional_dynamic_rnn(*pair, outputs[0], dtype=tf.float32)


@network(names=None)
def a_normalised_lstm(tf):
    with tf.variable_scope("net", initializer=tf.random_normal_initializer(seed=1)):
        cell = tf.contrib.rnn.InputProjectionWrapper(tf.contrib.rnn.LayerNormBasicLSTMCell(4, norm_gain=0.5), 2)
        return tf.nn.static_rnn(cell, [fed(tf, 2, 3)], dtype=tf.float32)[0]


@network(names=None)
def losses_over_sequences(tf):
    logits, targets = fed(tf, 2, 3, 2) * tf.Variable(0.5), fed_as(tf, [[0, 1, 1], [1, 0, 0]])
    weights = fed_as(tf, np.float32([[1, 2, 0], [0.5, 0, 0]]))
    flags = [(), (True, False), (False, True), (False, False), (False, False, True, True), (False, False, True)]
    lists = [tf.unstack(x, axis=1) for x in (logits, targets, weights)]
    return [
        [tf.contrib.seq2seq.sequence_loss(logits, targets, weights, *each) for each in flags],
        tf.contrib.legacy_seq2seq.sequence_loss_by_example(*lists),
        tf.contrib.legacy_seq2seq.sequence_loss(*lists, False),
    ]


@network(names=False)
def encoders_and_decoders(tf):
    models, steps, cell = tf.contrib.legacy_seq2seq, tf.unstack(fed(tf, 2, 2, 2), axis=1), tf.nn.rnn_cell.BasicRNNCell
    ids = [fed_as(tf, [0, 2]), fed_as(tf, [1, 1])]
    return [
        models.basic_rnn_seq2seq(steps, steps, cell(2)),
        models.tied_rnn_seq2seq(steps, steps, cell(2), lambda previous, step: previous * step),
        models.embedding_rnn_seq2seq(ids, ids, cell(2), 3, 3, 2, feed_previous=True),
    ]


@network(names=False)
def attention_over_buckets(tf):
    models, cell = tf.contrib.legacy_seq2seq, tf.nn.rnn_cell.BasicLSTMCell
    ids, weights = [fed_as(tf, [0, 2]), fed_as(tf, [1, 1])], [fed_as(tf, fractions(2))] * 2

    def model(read, written):
        return models.embedding_attention_seq2seq(read, written, cell(2), 3, 3, 2, initial_state_attention=True)

    return models.model_with_buckets(ids, ids, ids, weights, [(1, 1), (2, 2)], model)[1]


@network(names=None)
def a_decoder_that_a_fed_flag_steers(tf):
    ids, cell = [fed_as(tf, [0, 2]), fed_as(tf, [1, 1])], tf.nn.rnn_cell.BasicRNNCell(2)
    with tf.variable_scope("net", initializer=tf.random_normal_initializer(seed=1)):
        projection = tf.get_variable("w", [2, 3]), tf.get_variable("b", [3])
        return tf.contrib.legacy_seq2seq.embedding_rnn_seq2seq(ids, ids, cell, 3, 3, 2, projection, fed_as(tf, True))


def bad_arguments_are_refused(tf):
    cells, x, lengths = tf.nn.rnn_cell, tf.zeros([2, 3, 1]), tf.placeholder(tf.int32, [None])
    outputs, _ = tf.nn.dynamic_rnn(cells.GRUCell(1), x, lengths, dtype=tf.float32)
    calls = [
        lambda: tf.nn.dynamic_rnn(cells.GRUCell(1), x, dtype=tf.float32),
        lambda: tf.nn.dynamic_rnn(cells.GRUCell(1), x, scope="a"),
        lambda: tf.nn.dynamic_rnn(cells.GRUCell(1), x[0], dtype=tf.float32, scope="b"),
        lambda: tf.nn.dynamic_rnn(cells.GRUCell(1), x, [[1, 2]], dtype=tf.float32, scope="c"),
        lambda: tf.nn.dynamic_rnn(tf.tanh, x, dtype=tf.float32),
        lambda: tf.nn.static_rnn(cells.GRUCell(1), x, dtype=tf.float32),
        lambda: tf.nn.static_rnn(cells.GRUCell(1), [], dtype=tf.float32),
        lambda: cells.GRUCell(1)(tf.zeros([1, 1], tf.int32), tf.zeros([1, 1])),
        lambda: cells.MultiRNNCell([]),
        lambda: cells.MultiRNNCell([cells.LSTMCell(1)], state_is_tuple=False),
        lambda: cells.DropoutWrapper(cells.GRUCell(1), 1.5),
    ]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [attempt(session.run, outputs, {lengths: [1, 2, 3]}), *map(attempt, calls)]


@network(names=None)
def the_cell_that_a_search_found(tf):
    tf.get_variable_scope().set_initializer(tf.random_uniform_initializer(-2, 2, seed=3))
    return tf.contrib.rnn.NASCell(2, 1, True)(fed(tf, 2, 3), (fed(tf, 2, 2), fed(tf, 2, 1)))


def cells_that_match_cudnn(tf):
    cells, x, h = tf.contrib.cudnn_rnn, tf.constant([[0.5, -1.0, 2.0]]), tf.constant([[0.3, -0.6]])
    with tf.variable_scope("step", initializer=tf.random_normal_initializer(seed=1)):
        found = cells.CudnnCompatibleLSTMCell(2)(x, (h, -h)), cells.CudnnCompatibleGRUCell(2)(x, h)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return [variable.name for variable in tf.global_variables()], session.run(found)


def configs_of_cells(tf):
    cells = tf.nn.rnn_cell
    made = [cells.BasicRNNCell(2, "relu"), cells.BasicLSTMCell(2), cells.LSTMCell(2, True, 3.0, tf.ones_initializer())]
    return [json.dumps(type(cell).from_config(cell.get_config()).get_config(), sort_keys=True) for cell in made]
