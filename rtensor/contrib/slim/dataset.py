"""`tf.contrib.slim.dataset`."""

from typing import Any

from rtensor._engine.core.namespaces import declare_names

__all__ = ["Dataset"]


class Dataset:
    """Where the records of a data set are, and how to read and decode them. Each argument becomes an attribute."""

    def __init__(
        self, data_sources: Any, reader: Any, decoder: Any, num_samples: int, items_to_descriptions: Any, **kwargs: Any
    ) -> None:
        self.data_sources, self.reader, self.decoder = data_sources, reader, decoder
        self.num_samples, self.items_to_descriptions = num_samples, items_to_descriptions
        vars(self).update(kwargs)


declare_names(__name__)
