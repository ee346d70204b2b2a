"""Where batches come from: arrays, generators, datasets, or the graph's own tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from rtensor._engine.core import errors
from rtensor._engine.core.context import executing_eagerly
from rtensor._engine.core.eager import EagerValue
from rtensor._engine.core.tensor import TensorLike
from rtensor._engine.ops.sparse_tensor import SparseTensor
from rtensor.data import experimental, iterators
from rtensor.data.dataset import Dataset
from rtensor.keras import backend, utils
from rtensor.keras.engine.training.arrays import DATA, Batch, is_literal, shape_of
from rtensor.keras.engine.training.steps import Layout

#: Shuffled rows are gathered and converted for several batches at once, up to about this many bytes.
_BYTES_GATHERED = 1 << 18

#: The arrays of a batch, their layout, and the number of samples that the batch counts for.
Item = tuple[list[Any], Layout, int]
#: From an element's inputs, targets and weights.
Prepare = Callable[..., Batch]


class Workers(NamedTuple):
    max_queue_size: int = 10
    number: int = 1
    use_multiprocessing: bool = False


class Source:
    """Progress is counted in `samples` if there is such a number, and otherwise in `steps`, which may be unknown."""

    samples: int | None = None
    steps: int | None = None
    batch_size: int | None = None
    #: Whether a mean loss in testing weights each batch by its size, as it always does in training.
    weights_tests = True
    #: Whether an epoch ends where the data does, and not after `steps`.
    starts_anew = False

    def epoch(self) -> Iterable[Item]:
        raise NotImplementedError

    def again(self) -> Source:
        """This source, from its start as far as it can return there."""
        return self

    def close(self) -> None:
        """Stop any workers."""


class Arrays(Source):
    #: In a graph, TensorFlow shuffles the validation data too. Here the rows stay in order, for stateful models, but
    #: the same random numbers are drawn, so that later epochs are shuffled alike.
    only_draws = False

    def __init__(self, whole: Batch, dtypes: list[Any], batch_size: int, shuffle: Any = False) -> None:
        if batch_size < 1:
            raise ValueError(f"`batch_size` must be at least 1, not {batch_size}.")
        self._whole, self._dtypes, self._shuffle = whole, dtypes, shuffle
        self.samples = self._count = shape_of(whole.arrays[0])[0]
        self.batch_size = self._size = int(batch_size)
        row_bytes = sum(8 * math.prod(shape_of(array)[1:]) for array in whole.arrays)
        self._rows_gathered = self._size * max(_BYTES_GATHERED // max(row_bytes * self._size, 1), 1)

    def _order(self) -> Any:
        """It draws from NumPy's global generator just what Keras does."""
        if not (self._shuffle or self.only_draws):
            return None
        order = np.arange(self._count)
        whole_batches = order[: self._count - self._count % self._size].reshape(-1, self._size)
        np.random.shuffle(whole_batches if self._shuffle == "batch" and not executing_eagerly() else order)
        return order if self._count > self._size and not self.only_draws else None

    def epoch(self) -> Iterator[Item]:
        (arrays, layout), order, size = self._whole, self._order(), self._size
        if self._count <= size and all(isinstance(array, np.ndarray | tuple) for array in arrays):
            yield arrays, layout, self._count
            return
        for first in range(0, self._count, self._rows_gathered):
            span = slice(first, min(first + self._rows_gathered, self._count))
            block = [
                _rows(array, span if order is None else order[span], dtype)
                for array, dtype in zip(arrays, self._dtypes, strict=True)
            ]
            for start in range(0, count := span.stop - first, size):
                yield [array[start : start + size] for array in block], layout, min(size, count - start)


def _rows(array: Any, rows: Any, dtype: Any) -> Any:
    if isinstance(array, np.ndarray):
        chosen = array[rows] if isinstance(rows, slice) else array.take(rows, 0)
    elif isinstance(array, tuple):
        raise ValueError("The value of a sparse tensor cannot be cut into batches. Pass a sparse matrix of SciPy's.")
    elif isinstance(rows, slice) or hasattr(array, "tocsr"):
        chosen = array[rows]
    else:  # a file gives its rows only in order
        places = np.argsort(rows)
        chosen = np.asarray(array[rows[places].tolist()])[np.argsort(places)]
    return np.asarray(chosen, dtype) if isinstance(chosen, np.ndarray) and chosen.dtype.kind in "biuf" else chosen


class Repeated(Source):
    """The same arrays for each step: all of them, or none if the graph brings its own data."""

    def __init__(self, whole: Batch, steps: int) -> None:
        self._item, self.steps = (*whole, 1), steps

    def epoch(self) -> Iterable[Item]:
        return itertools.repeat(self._item, self.steps or 0)


class Limited(Source):
    """A number of steps for each epoch, from a source that starts again whenever it ends."""

    def __init__(self, source: Source, steps: int) -> None:
        self.steps, self.batch_size = steps, source.batch_size
        self._items = itertools.chain.from_iterable(source.epoch() for _ in itertools.count()) if source.samples else ()

    def epoch(self) -> Iterable[Item]:
        return itertools.islice(self._items, self.steps)


class Stream(Source):
    """Elements one by one. With a number of `steps` an epoch goes on where the last ended, or else it starts anew."""

    weights_tests = False

    def __init__(
        self, open: Callable[[], Iterator[Any]], prepare: Prepare, steps: int | None, counts_rows: bool
    ) -> None:
        self._open, self._prepare, self.counts_rows, self.steps = open, prepare, counts_rows, steps
        self.starts_anew = steps is None
        self._items: Iterator[Item] | None = None
        self._has_targets = self._is_at_start = False
        self.stop: Callable[[], Any] | None = None

    def _item(self, element: Any) -> Item:
        is_plain_tuple = isinstance(element, tuple) and not hasattr(element, "_fields")
        is_in_parts = is_plain_tuple or (type(element) is list and self._has_targets)
        if not 1 <= len(parts := element if is_in_parts else (element,)) <= 3:
            raise ValueError(
                f"An element must be (inputs,), (inputs, targets) or (inputs, targets, weights), but one has "
                f"{len(parts)} items."
            )
        arrays, layout = self._prepare(*parts)
        return arrays, layout, shape_of(arrays[0])[0] if self.counts_rows and arrays else 1

    def unstarted(self, has_targets: bool) -> Stream:
        self._has_targets = has_targets
        return self

    def started(self, has_targets: bool) -> Stream:
        """With the first batch prepared, from which a model may have to learn its inputs."""
        self._has_targets, self._is_at_start = has_targets, True
        try:
            items = map(self._item, self._open())
            first = list(itertools.islice(items, 1))
        except BaseException:
            self.close()
            raise
        if first and self.counts_rows:
            self.batch_size = first[0][2]
        self._items = itertools.chain(first, items)
        return self

    def again(self) -> Source:
        self._items = self._items if self._is_at_start else None
        return self

    def epoch(self) -> Iterator[Item]:
        items = self._items or map(self._item, self._open())
        self._items, self._is_at_start = None if self.starts_anew else items, False
        return items if self.starts_anew else itertools.islice(items, self.steps)

    def close(self) -> None:
        if self.stop:
            self.stop()


def is_generator(x: Any) -> bool:
    return isinstance(x, utils.Sequence) or hasattr(x, "__next__") or _is_foreign_sequence(x)


def _is_foreign_sequence(x: Any) -> bool:
    """Such as one of the package Keras 2."""
    return hasattr(x, "on_epoch_end") and hasattr(x, "__getitem__")


def is_symbolic(data: Any) -> bool:
    if data is None or type(data) is np.ndarray or is_literal(data):
        return False
    if DATA.is_nested(data):
        return any(map(is_symbolic, DATA.children(data)))
    part = data.values if isinstance(data, SparseTensor) else data
    return isinstance(part, TensorLike) and not isinstance(part, EagerValue)


def is_stream(x: Any) -> bool:
    return type(x) is not np.ndarray and (isinstance(x, Dataset | iterators.Iterator) or is_generator(x))


def _fetched(tensors: Any, start: Any = None) -> Iterator[Any]:
    present = [x for x in DATA.flatten(tensors) if isinstance(x, TensorLike | SparseTensor)]
    session = backend.get_session(present)
    if start is not None:
        session.run(start)
    while True:
        try:
            values = dict(zip(map(id, present), session.run(present), strict=True))
        except errors.OutOfRangeError:
            return
        yield DATA.map(lambda x, values=values: values.get(id(x), x), tensors)  # type: ignore[misc]


def _in_order(sequence: Any) -> Iterator[Any]:
    while len(sequence):
        yield from (sequence[index] for index in range(len(sequence)))
        sequence.on_epoch_end()


def from_tensors(parts: tuple[Any, ...], prepare: Prepare, steps: int | None) -> Stream:
    return Stream(lambda: _fetched(parts), prepare, steps, counts_rows=False)


def _from_dataset(dataset: Dataset, prepare: Prepare, steps: int | None, label: str) -> Stream:
    with nullcontext() if executing_eagerly() else dataset._variant_tensor.graph.as_default():
        count = int(backend.get_value(experimental.cardinality(dataset))) if steps is None else steps
        if count == experimental.INFINITE_CARDINALITY:
            raise ValueError(f"The dataset repeats for ever, so `{label}` must say how many batches to take.")
        if executing_eagerly():
            stream = Stream(lambda: iter(dataset), prepare, steps, counts_rows=True)
        else:
            iterator = iterators.make_initializable_iterator(dataset)
            element = iterator.get_next()
            stream = Stream(lambda: _fetched(element, iterator.initializer), prepare, steps, counts_rows=False)
    stream.steps = None if count == experimental.UNKNOWN_CARDINALITY else count
    return stream


def from_stream(x: Any, prepare: Prepare, steps: int | None, label: str, shuffle: Any, workers: Workers) -> Stream:
    """`label` is the name under which the user gives `steps`."""
    if isinstance(x, Dataset):
        return _from_dataset(x, prepare, steps, label)
    is_sequence = isinstance(x, utils.Sequence) or _is_foreign_sequence(x)
    if steps is None and not is_sequence and not executing_eagerly():
        raise ValueError(f"With a generator or an iterator, `{label}` must say how many batches to take.")
    if isinstance(x, iterators.Iterator):
        return from_tensors(x.get_next(), prepare, steps)
    steps = len(x) if steps is None and is_sequence else steps
    if workers.number < 1 or isinstance(x, iterators.EagerIterator):
        return Stream(lambda: _in_order(x) if is_sequence else x, prepare, steps, counts_rows=True)
    if is_sequence:
        enqueuer: Any = utils.OrderedEnqueuer(x, workers.use_multiprocessing, bool(shuffle))
    else:
        enqueuer = utils.GeneratorEnqueuer(x, workers.use_multiprocessing)
    enqueuer.start(int(workers.number), int(workers.max_queue_size))
    stream = Stream(enqueuer.get, prepare, steps, counts_rows=True)
    stream.stop = enqueuer.stop
    return stream
