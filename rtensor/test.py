"""`tf.test`."""

__all__: list[str] = []
