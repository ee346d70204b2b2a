"""`tf.contrib.slim.parallel_reader`: several readers that fill one queue."""

from __future__ import annotations

from typing import Any

from rtensor import gfile
from rtensor._engine.core.dtypes import string
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import name_scope
from rtensor.data.producers import string_input_producer
from rtensor.data.queues import FIFOQueue, RandomShuffleQueue
from rtensor.data.runners import QueueRunner, add_queue_runner

__all__ = ["get_data_files", "parallel_read", "single_pass_read"]


def get_data_files(data_sources: Any) -> list[str]:
    """The files that a name, a pattern or a list of them stands for."""
    if isinstance(data_sources, list | tuple):
        files = [file for source in data_sources for file in get_data_files(source)]
    else:
        files = gfile.Glob(data_sources) if set(data_sources) & set("*?[") else [data_sources]
    if not files:
        raise ValueError(f"No data files found in {data_sources}")
    return files


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Any = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    """The key and the value of the next record."""
    files, kinds = get_data_files(data_sources), dtypes or [string, string]
    with name_scope(scope, "parallel_read"):
        names = string_input_producer(files, num_epochs, shuffle, seed, name="filenames")
        records = (
            RandomShuffleQueue(capacity, min_after_dequeue, kinds, seed=seed, name="common_queue")
            if shuffle
            else FIFOQueue(capacity, kinds, name="common_queue")
        )
        readers = [reader_class(**reader_kwargs or {}) for _ in range(num_readers)]
        add_queue_runner(QueueRunner(records, [records.enqueue(reader.read(names)) for reader in readers]))
        return records.dequeue()


def single_pass_read(data_sources: Any, reader_class: Any, reader_kwargs: Any = None, scope: str | None = None) -> Any:
    """The key and the value of the next record, in one pass through the files in order."""
    with name_scope(scope, "single_pass_read"):
        names = string_input_producer(get_data_files(data_sources), 1, False, capacity=1, name="filenames")
        return reader_class(**reader_kwargs or {}).read(names)


declare_names(__name__)
