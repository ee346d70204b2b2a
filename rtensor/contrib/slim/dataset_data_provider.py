"""`tf.contrib.slim.dataset_data_provider`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rtensor._engine.core.namespaces import declare_names
from rtensor.contrib.slim.parallel_reader import parallel_read

__all__ = ["DatasetDataProvider"]


class DatasetDataProvider:
    """The decoded items of a `Dataset`'s next record, as tensors."""

    def __init__(
        self,
        dataset: Any,
        num_readers: int = 1,
        reader_kwargs: Any = None,
        shuffle: bool = True,
        num_epochs: int | None = None,
        common_queue_capacity: int = 256,
        common_queue_min: int = 128,
        record_key: str = "record_key",
        seed: int | None = None,
        scope: str | None = None,
    ) -> None:
        items = list(dataset.decoder.list_items())
        if record_key in items:
            raise ValueError(f"The item name {record_key!r} is that of `record_key` too.")
        key, record = parallel_read(
            dataset.data_sources, dataset.reader, num_epochs, num_readers, reader_kwargs, shuffle, None,
            common_queue_capacity, common_queue_min, seed, scope,
        )  # fmt: skip
        self._tensors = dict(zip(items, dataset.decoder.decode(record, items), strict=True)) | {record_key: key}
        self._num_samples = dataset.num_samples

    def get(self, items: Sequence[str]) -> list[Any]:
        """A tensor for each of these names."""
        if not isinstance(items, list | tuple) or not self._tensors.keys() >= set(items):
            raise ValueError(f"items must be a list of names from {self.list_items()}, not {items!r}.")
        return [self._tensors[item] for item in items]

    def list_items(self) -> list[str]:
        return list(self._tensors)

    def num_samples(self) -> Any:
        return self._num_samples


declare_names(__name__)
