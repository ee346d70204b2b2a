"""T3F writes a tensor as a tensor train, and computes with it."""

import numpy as np
import t3f
import tensorflow as tf

train = t3f.to_tt_tensor(tf.constant(np.sqrt(np.arange(24, dtype="f")).reshape(2, 3, 4)), max_tt_rank=3)
rounded = t3f.round(train * train + train, max_tt_rank=2)
print(*tf.Session().run([t3f.frobenius_norm(train), t3f.flat_inner(train, rounded), t3f.full(rounded)[1, 2, 3]]))
