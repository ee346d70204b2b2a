"""`tf.saved_model`."""

__all__: list[str] = []
