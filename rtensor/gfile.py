"""`tf.gfile`."""

__all__: list[str] = []
