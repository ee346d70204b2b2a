"""OpenAI's Baselines builds a DQN, and takes training steps."""

import numpy as np
import tensorflow as tf
from baselines import deepq
from baselines.common import tf_util
from baselines.deepq.utils import BatchInput

tf.set_random_seed(0)
with tf_util.make_session(1):
    _, train, update_target, _ = deepq.build_train(
        lambda name: BatchInput([2], name=name), deepq.models.mlp([4]), 2, tf.train.GradientDescentOptimizer(0.1)
    )
    tf_util.initialize()
    update_target()
    for _ in range(3):
        errors = train(np.eye(2), [0, 1], [1.0, 0.0], np.eye(2)[::-1], [0.0, 1.0], [1.0, 1.0])
print(*errors)
