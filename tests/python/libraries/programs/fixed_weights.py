"""For models whose initialisers come after ops that rtensor counts differently, and so get other seeds."""

import numpy as np
import tensorflow as tf


def session_with_fixed_weights():
    session, generator = tf.Session(), np.random.RandomState(0)
    session.run(tf.global_variables_initializer())
    for variable in sorted(tf.trainable_variables(), key=lambda variable: variable.name):
        variable.load(generator.uniform(-0.5, 0.5, variable.shape.as_list()), session)
    return session
