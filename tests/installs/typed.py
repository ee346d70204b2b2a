"""A user's script, for type checkers to read against an installed wheel. An unused `ignore` is an error."""

# pyright: reportUnnecessaryTypeIgnoreComment=true

from typing import assert_type

import rtensor as tf
import rtensor.compat.v1 as v1
import rtensor.compat.v2 as v2
from rtensor import caffe

x = tf.placeholder(tf.float32, [None, 4])
hidden = tf.nn.relu(tf.layers.dense(x, units=8, kernel_initializer=tf.initializers.he_normal()))
logits = tf.contrib.layers.fully_connected(hidden, 3, activation_fn=None)
step = tf.train.AdamOptimizer(learning_rate=0.01).minimize(tf.reduce_mean(tf.math.square(logits - 1) / 2))
with tf.Session() as session:
    session.run([step, logits[0]], {x: [[1, 2, 3, 4]]})
    tf.train.Saver(max_to_keep=1).save(session, "model")

assert_type(tf.nn.relu(x), tf.Tensor)
assert_type(tf.linalg.inv(x), tf.Tensor)
assert_type(tf.float32, tf.DType)
assert_type(v1.train.Saver(), tf.train.Saver)
assert_type(tf.compat.v1.Session(), tf.Session)
assert_type(v2.nn.relu(x), tf.Tensor)
assert_type(caffe.Blob(), tf.caffe.Blob)

tf.nn.rleu(x)  # type: ignore[attr-defined]
tf.layers.dropout(x, rat=0.5)  # type: ignore[call-arg]
tf.train.AdamOptimizer(rate=0.01)  # type: ignore[call-arg]
