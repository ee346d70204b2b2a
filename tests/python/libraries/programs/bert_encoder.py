"""BERT's encoder, at a small size, with its optimiser."""

import tensorflow as tf
from bert import modeling, optimization
from fixed_weights import session_with_fixed_weights

config = modeling.BertConfig(20, 8, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16)
model = modeling.BertModel(config, False, tf.constant([[3, 5, 7], [1, 2, 0]]), tf.constant([[1, 1, 1], [1, 1, 0]]))
loss = tf.reduce_mean((model.get_pooled_output() - 1) ** 2)
step = optimization.create_optimizer(loss, 0.01, 10**9, 0, False)
with session_with_fixed_weights() as session:
    before = session.run(loss)
    session.run(step)
    print(before, session.run(loss))
