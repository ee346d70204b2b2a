"""OpenNMT-tf encodes sequences with self-attention, and decodes them by a beam search."""

import numpy as np
import opennmt
import tensorflow as tf
from fixed_weights import session_with_fixed_weights

words, sizes = tf.constant(np.sin(np.arange(48, dtype="f")).reshape(2, 3, 8)), {"num_heads": 2, "ffn_inner_dim": 8}
encoder = opennmt.encoders.SelfAttentionEncoder(1, 8, **sizes)
with tf.variable_scope("encoder"):
    memory, _, lengths = encoder.encode(words, tf.constant([3, 2]), "infer")
_, _, _, scores = opennmt.decoders.SelfAttentionDecoder(1, 8, **sizes).dynamic_decode_and_search(
    tf.reshape(words, [6, 8]), tf.constant([1, 1]), 2, vocab_size=6, beam_width=2, maximum_iterations=3,
    memory=memory, memory_sequence_length=lengths,
)  # fmt: skip
with session_with_fixed_weights() as session:
    print(*session.run(memory)[0, 0, :2], *session.run(scores)[0])
