"""`tf.app`."""

__all__: list[str] = []
