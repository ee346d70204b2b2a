"""`tf.estimator`."""

__all__: list[str] = []
