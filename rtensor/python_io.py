"""`tf.python_io`."""

__all__: list[str] = []
