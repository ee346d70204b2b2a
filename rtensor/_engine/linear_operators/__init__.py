"""Batches of matrices that know their structure: the `LinearOperator` classes of `tf.linalg`."""
