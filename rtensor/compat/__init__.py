"""`tf.compat`: the names under which later programs find TensorFlow 1."""
