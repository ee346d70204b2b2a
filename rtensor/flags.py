"""`tf.flags`."""

__all__: list[str] = []
