"""`tf.graph_util`."""

__all__: list[str] = []
