"""gpt-2-simple's transformer, at a small size, continues a sequence greedily."""

import tensorflow as tf
from gpt_2_simple.src import model, sample

tf.set_random_seed(0)
sizes = model.default_hparams()
sizes.override_from_dict({"n_vocab": 30, "n_ctx": 16, "n_embd": 8, "n_head": 2, "n_layer": 2})
context = tf.constant([[1, 2, 3]])
logits = model.model(hparams=sizes, X=context)["logits"]
tokens = sample.sample_sequence(hparams=sizes, length=4, context=context, batch_size=1, top_k=1)
with tf.train.MonitoredSession() as session:
    print(*session.run(logits)[0, -1, :2], *session.run(tokens)[0])
