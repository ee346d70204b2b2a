"""cuDNN's layers compute what the matching cells do with the same variables, which is how TensorFlow saves them."""

import numpy as np
import pytest

import rtensor as tf
from reference.harness import floats

cudnn = tf.contrib.cudnn_rnn
PAIRS = [
    (cudnn.CudnnLSTM, cudnn.CudnnCompatibleLSTMCell),
    (cudnn.CudnnGRU, cudnn.CudnnCompatibleGRUCell),
    (cudnn.CudnnRNNTanh, tf.nn.rnn_cell.BasicRNNCell),
    (cudnn.CudnnRNNRelu, lambda units: tf.nn.rnn_cell.BasicRNNCell(units, tf.nn.relu)),
]


@pytest.mark.parametrize("direction", ["unidirectional", "bidirectional"])
@pytest.mark.parametrize(("kind", "cell"), PAIRS)
def test_a_layer_matches_its_cells(kind, cell, direction):
    x, lengths = tf.constant(floats(4, 2, 3)), [4, 2]
    layer = kind(2, 2, direction=direction, dropout=0.5, bias_initializer=tf.random_normal_initializer(), name="stack")
    outputs, states = layer(x, sequence_lengths=lengths, training=False)
    options = {"dtype": tf.float32, "sequence_length": lengths, "time_major": True}
    with tf.variable_scope("stack", reuse=True):
        if direction == "unidirectional":
            expected, ends = tf.nn.dynamic_rnn(tf.nn.rnn_cell.MultiRNNCell([cell(2), cell(2)]), x, **options)
        else:
            cells = [cell(2), cell(2)], [cell(2), cell(2)]
            expected, *ends = tf.contrib.rnn.stack_bidirectional_dynamic_rnn(*cells, x, **options)
            ends = [state for pair in zip(*ends, strict=True) for state in pair]
    ends = tf.stack(ends, 1)[::-1] if kind is cudnn.CudnnLSTM else [ends]
    assert layer.trainable_variables == tf.trainable_variables()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for found, wanted in session.run([(outputs, expected), (states, ends)]):
            np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_batches_may_come_first_and_dropout_acts_in_training(eager):
    layer, x = cudnn.CudnnLSTM(2, 8, dropout=0.5), floats(4, 3, 2)
    start = floats(2, 3, 8), floats(2, 3, 8, seed=1)
    expected = tf.nest.flatten(layer(x, start, training=False))
    found = layer(x.swapaxes(0, 1), tuple(state.swapaxes(0, 1) for state in start), time_major=False, training=False)
    for ours, wanted in zip(tf.nest.flatten(found), expected, strict=True):
        np.testing.assert_allclose(ours.numpy().swapaxes(0, 1), wanted, atol=1e-6)
    assert not np.allclose(layer(x, start)[0], expected[0])
