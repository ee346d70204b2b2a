"""`tf.summary`."""

__all__: list[str] = []
