"""`tf.estimator.inputs`: input functions for data in memory."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rtensor._engine.core import nest
from rtensor._engine.core.counting import advance, uncounted
from rtensor._engine.core.dtypes import as_dtype
from rtensor._engine.core.namespaces import declare_names
from rtensor._engine.core.scopes import get_default_graph, name_scope
from rtensor._engine.core.static import Array
from rtensor._engine.ops import seeds
from rtensor.data.dataset import Dataset

__all__ = ["numpy_input_fn", "pandas_input_fn"]

#: The ops of TensorFlow's input queue, apart from one for each array. Later seeds depend on their number.
_QUEUE_OPS = 17


def _batches(count: int, size: int, epochs: int | None, shuffle: bool, seed: int | None) -> Iterator[Array]:
    """The row numbers of each batch. Batches run on from one epoch into the next."""
    seeded = None if seed is None else np.random.default_rng(seed % 2**64)

    def ordered(rows: Array) -> Array:
        return (seeded or seeds.fresh_generator()).permutation(rows) if shuffle else rows

    waiting, fork_count = np.empty(0, np.intp), seeds.fork_count
    for _ in itertools.count() if epochs is None else range(epochs):
        waiting = np.concatenate([waiting, ordered(np.arange(count))])
        while len(waiting) >= size:
            yield waiting[:size]
            waiting = waiting[size:]
            if fork_count != seeds.fork_count and not seeded:
                waiting, fork_count = ordered(waiting), seeds.fork_count
    if len(waiting):
        yield waiting


def numpy_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
) -> Callable[[], Any]:
    """A function that gives batches of `x`, and of `y` if there is one. Each is an array or a dictionary of arrays.

    No queue or thread is involved, and `shuffle` mixes each epoch fully, going by the graph's seed.
    """
    if not isinstance(shuffle, bool):
        raise ValueError(f"shuffle must be given, as True (for training) or False, not {shuffle!r}.")

    def input_fn() -> Any:
        if not isinstance(x, Mapping | np.ndarray):
            raise TypeError(f"x must be a dictionary or an array, not a {type(x).__name__}.")
        structure = x if y is None else (x, y if isinstance(y, Mapping) else np.asarray(y))
        arrays = [np.asarray(array) for array in nest.flatten(structure)]
        if len(lengths := set(map(len, arrays))) != 1 or not len(x) or 0 in lengths or batch_size < 1:
            shapes = [array.shape for array in arrays]
            raise ValueError(f"Batches of {batch_size} need arrays of one length, which is not 0, but got {shapes}.")
        graph = get_default_graph()
        epochs = num_epochs and num_epochs * num_threads  # as in TensorFlow, each thread makes all the epochs
        seed = graph.seed

        def batches() -> Iterator[tuple[Array, ...]]:
            for rows in _batches(len(arrays[0]), batch_size, epochs, shuffle, seed):
                yield tuple(array[rows] for array in arrays)

        with name_scope("enqueue_input"), uncounted():
            dataset = Dataset.from_generator(batches, tuple(as_dtype(array.dtype) for array in arrays))
            tensors = dataset.make_one_shot_iterator().get_next("batch")
        advance(_QUEUE_OPS + len(arrays))
        for tensor, array in zip(tensors, arrays, strict=True):
            tensor.set_shape([batch_size if num_epochs is None else None, *array.shape[1:]])
        return nest.pack_sequence_as(structure, tensors)

    return input_fn


def pandas_input_fn(
    x: Any,
    y: Any = None,
    batch_size: int = 128,
    num_epochs: int | None = 1,
    shuffle: bool | None = None,
    queue_capacity: int = 1000,
    num_threads: int = 1,
    target_column: str = "target",
) -> Callable[[], Any]:
    """`numpy_input_fn` for the columns of a data frame, with labels in a series or another data frame."""
    if y is not None and not x.index.equals(y.index):
        raise ValueError("The indexes of x and y differ.")
    features, labels = (
        {name: frame[name] for name in frame} if hasattr(frame, "columns") else frame for frame in (x, y)
    )
    return numpy_input_fn(features, labels, batch_size, num_epochs, shuffle, queue_capacity, num_threads)


declare_names(__name__)
