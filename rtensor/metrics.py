"""`tf.metrics`."""

__all__: list[str] = []
