"""CleverHans finds adversarial inputs for a linear model."""

import numpy as np
import tensorflow as tf
from cleverhans import attacks
from cleverhans.model import CallableModelWrapper

weights = tf.constant([[1.0, -1.0], [-2.0, 0.5]])
model, x = CallableModelWrapper(lambda x: tf.matmul(x, weights), "logits"), np.float32([[0.6, 0.2]])
session, box = tf.Session(), {"clip_min": 0.0, "clip_max": 1.0}
fast = attacks.FastGradientMethod(model, sess=session).generate_np(x, eps=0.1, **box)
slow = attacks.BasicIterativeMethod(model, sess=session).generate_np(x, eps=0.3, eps_iter=0.05, nb_iter=4, **box)
near = attacks.CarliniWagnerL2(model, sess=session).generate_np(x, max_iterations=20, initial_const=10, **box)
print(*fast[0], *slow[0], *near[0])
