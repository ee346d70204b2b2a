"""Texar trains an encoder and a decoder with attention."""

import tensorflow as tf
import texar.tf as tx
from fixed_weights import session_with_fixed_weights

words, lengths = tf.constant([[1, 3, 4, 2], [1, 5, 2, 0]]), tf.constant([4, 3])
size = {"kwargs": {"num_units": 4}}
cell = {"rnn_cell": size}
embedded = tx.modules.WordEmbedder(vocab_size=6, hparams={"dim": 4})(words)
memory, _ = tx.modules.UnidirectionalRNNEncoder(hparams=cell)(embedded, sequence_length=lengths)
decoder = tx.modules.AttentionRNNDecoder(memory, lengths, vocab_size=6, hparams={**cell, "attention": size})
outputs, _, _ = decoder(inputs=embedded, sequence_length=lengths - 1)
loss = tx.losses.sequence_sparse_softmax_cross_entropy(words[:, 1:], outputs.logits, lengths - 1)
step = tx.core.get_train_op(loss)
with session_with_fixed_weights() as session:
    before = session.run(loss)
    session.run(step)
    print(before, session.run(loss))
