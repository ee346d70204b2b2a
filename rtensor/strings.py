"""`tf.strings`."""

__all__: list[str] = []
