"""`tf.logging`."""

__all__: list[str] = []
