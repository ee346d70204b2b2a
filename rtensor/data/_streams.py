"""What a dataset is during a run, a `Source`, and the ops that choose and order the elements of one.

An element is a sequence of arrays, with scalars in place of rank 0. An array that something else holds too is
read-only. An error takes the place of an element in the stream, so that whoever catches it can read on.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor.core.dtypes import ANY, int64, string
from rtensor.core.errors import OpError, OutOfRangeError, Refusal
from rtensor.core.opdef import Input, OpDef, register
from rtensor.core.static import Array
from rtensor.data._sparse_batches import Packed
from rtensor.ops._rules import scalar_shape
from rtensor.runtime.resources import HANDLE, OPAQUE, boxed

Items: TypeAlias = Iterator[Any]

DATASET = Input("input_dataset", OPAQUE)
CARRIED = ANY | {HANDLE, OPAQUE}


class Visit:
    """What one initialisation of an iterator remembers from epoch to epoch."""

    def __init__(self, is_optimized: bool) -> None:
        self.is_optimized = is_optimized
        self._memory: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._branches: dict[int, Visit] = {}

    def recall(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._memory:
            self._memory[key] = make()
        return self._memory[key]

    def branch(self, number: int) -> Visit:
        """The memory for one of several inputs, which may be the same dataset."""
        return self._branches.setdefault(number, Visit(self.is_optimized))


class Map(NamedTuple):
    of_element: Callable[[Any], Any]
    of_batch: Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Source:
    #: Starts an epoch.
    open: Callable[[Visit], Items]
    #: If the elements are rows of these arrays, the items are just row numbers, and a batch of them is one `take`.
    table: Sequence[Array] | None = None
    #: For a shuffle: how to start an epoch when a `repeat` follows at once, which TensorFlow draws differently.
    open_repeatedly: Callable[[Visit], Callable[[], Items]] | None = None
    is_whole_table: bool = False
    #: Maps without effects that the items have yet to go through. They are put off until a batch is complete.
    maps: tuple[Map, ...] = ()

    def elements(self, visit: Visit) -> Items:
        if self.is_whole_table:
            return zip(*self.table or (), strict=True)
        return self.finished(self.open(visit))

    def finished(self, items: Items) -> Items:
        """The elements that these items stand for."""
        if table := self.table:
            items = ([column[row] for column in table] for row in items)
        for pending in self.maps:
            items = each(items, pending.of_element)
        return items

    def reordered(self, open: Callable[[Visit], Items]) -> Source:
        return Source(open, self.table, maps=self.maps)


def each(items: Items, function: Callable[[Any], Any]) -> Items:
    """`function` of each item, or its error."""
    for item in items:
        try:
            result = item if isinstance(item, OpError) else function(item)
        except OutOfRangeError:  # the way for a function to end its input
            return
        except OpError as error:
            result = error
        except Refusal as refusal:
            result = refusal.kind(None, None, f"{refusal.complaint}. {refusal.hint}".rstrip())
        yield result


def register_dataset(op_type: str, inputs: Sequence[Input], make: Callable[..., Source], **attrs: Any) -> None:
    """Register an op whose output is a dataset. `make` takes the inputs, with scalars for rank 0, and `attrs`."""

    def kernel(xp: Any, *arrays: Array, **settings: Any) -> Array:
        return boxed(make(*(x[()] for x in arrays), **settings))

    register(OpDef(
        op_type, tuple(inputs), scalar_shape, kernel, outputs=(OPAQUE,), dtypes=CARRIED, attrs=attrs,
        has_effects=True, self_checking=True,
    ))  # fmt: skip


def counts(*names: str) -> list[Input]:
    return [Input(name, int64) for name in names]


def mixed(name: str, type: str) -> Input:
    return Input(name, type, is_list=True, is_mixed=True)


def positive(value: Any, label: str) -> int:
    if np.ndim(value) or value <= 0:
        raise Refusal(f"needs one number greater than zero for {label}, but got {value}")
    return int(value)


def shared(element: Iterable[Any]) -> list[Any]:
    """The components as read-only arrays that nobody else can change."""
    kept = [x.copy() if isinstance(x, np.ndarray) and x.flags.writeable else x for x in element]
    for x in kept:
        if isinstance(x, np.ndarray):
            x.flags.writeable = False
    return kept


def owned(element: Iterable[Any]) -> list[Any]:
    """The components as the outputs of an op, which a run may hand out."""
    return list(map(_owned, element))


def _owned(x: Any) -> Any:
    if isinstance(x, np.ndarray):
        return x if x.flags.writeable else x.copy()
    return x if isinstance(x, np.generic) else boxed(x)


def columns(element: Iterable[Any]) -> list[Array]:
    """The components of an element that is to be cut into rows."""
    table = [x.rows() if isinstance(x, Packed) else x for x in element]
    shapes = [np.shape(x) for x in table]
    if not all(shapes) or len({shape[0] for shape in shapes}) > 1:
        raise Refusal(f"needs components with the same number of rows, but got shapes {[*map(list, shapes)]}")
    return table


def _whole_table(table: Sequence[Array]) -> Source:
    return Source(lambda visit: iter(range(len(table[0]))), table, is_whole_table=True)


def _single(*components: Any) -> Source:
    element = shared(components)
    return Source(lambda visit: iter([element]))


def _range(start: int, stop: int, step: int) -> Source:
    if not step:
        raise Refusal("needs a step other than zero")
    return Source(lambda visit: zip(map(np.int64, range(start, stop, step))))


def _zip(*sources: Source) -> Source:
    if all(source.is_whole_table for source in sources):
        table = [column for source in sources for column in source.table or ()]
        length = min(map(len, table))
        return _whole_table([column[:length] for column in table])

    def open(visit: Visit) -> Items:
        for parts in zip(*(source.elements(visit.branch(n)) for n, source in enumerate(sources)), strict=False):
            failures = [part for part in parts if isinstance(part, OpError)]
            yield failures[0] if failures else [x for part in parts for x in part]

    return Source(open)


def _concatenate(*sources: Source) -> Source:
    return Source(lambda visit: (x for n, source in enumerate(sources) for x in source.elements(visit.branch(n))))


def _repeat(source: Source, count: int) -> Source:
    def open(visit: Visit) -> Items:
        fused = source.open_repeatedly if visit.is_optimized and count != 1 else None
        start = fused(visit) if fused else lambda: source.open(visit)
        for _ in itertools.count() if count < 0 else range(count):
            epoch = start()
            if (first := next(epoch, None)) is None and count < 0:
                return
            if first is not None:
                yield first
                yield from epoch

    return source if count == 1 else source.reordered(open)


def _sliced(source: Source, *bounds: int | None) -> Source:
    return source.reordered(lambda visit: itertools.islice(source.open(visit), *bounds))


def _skip(source: Source, count: int) -> Source:
    def open(visit: Visit) -> Items:
        items = source.open(visit)
        skipped = itertools.islice(items, None if count < 0 else count)
        return itertools.chain((item for item in skipped if isinstance(item, OpError)), items)

    return source.reordered(open)


def _shard(source: Source, count: int, index: int) -> Source:
    if not 0 <= index < positive(count, "num_shards"):
        raise Refusal(f"needs an index in [0, {count}), but got {index}")
    return _sliced(source, index, None, count)


def optimized(source: Source, *optimizations: Any) -> Source:
    """TensorFlow rewrites a pipeline here. Of all that, only the fusing of shuffle and repeat shows in its results."""
    return replace(source, open=lambda visit: source.open(Visit(is_optimized=True)))


_COMPONENTS = [mixed("components", "Toutput_types")]
register_dataset("TensorSliceDataset", _COMPONENTS, lambda *parts: _whole_table(shared(columns(parts))))
register_dataset("TensorDataset", _COMPONENTS, _single)
register_dataset("RangeDataset", counts("start", "stop", "step"), _range)
register_dataset("ZipDataset", [Input("input_datasets", OPAQUE, is_list=True)], _zip)
register_dataset("ConcatenateDataset", [DATASET, Input("another_dataset", OPAQUE)], _concatenate)
register_dataset("RepeatDataset", [DATASET, *counts("count")], _repeat)
register_dataset("TakeDataset", [DATASET, *counts("count")], lambda x, count: x if count < 0 else _sliced(x, count))
register_dataset("SkipDataset", [DATASET, *counts("count")], lambda x, count: _skip(x, count) if count else x)
register_dataset("ShardDataset", [DATASET, *counts("num_shards", "index")], _shard)
register_dataset("PrefetchDataset", [DATASET, *counts("buffer_size")], lambda x, size: replace(x, open_repeatedly=None))
register_dataset("OptimizeDataset", [DATASET, Input("optimizations", string)], optimized)
register_dataset("ModelDataset", [DATASET], lambda source: source)
register_dataset(
    "IgnoreErrorsDataset", [DATASET],
    lambda source: Source(lambda visit: (x for x in source.elements(visit) if not isinstance(x, OpError))),
)  # fmt: skip
