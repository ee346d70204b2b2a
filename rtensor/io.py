"""`tf.io`."""

__all__: list[str] = []
