"""What a dataset is during a run, a `Source`, and the ops that choose and order the elements of one.

An element is a sequence of arrays, with scalars in place of rank 0. An array that something else holds too is
read-only. An error takes the place of an element in the stream, so that whoever catches it can read on.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rtensor._engine.core import attr
from rtensor._engine.core.attr import Attr
from rtensor._engine.core.dtypes import ANY, int64, string
from rtensor._engine.core.errors import OpError, OutOfRangeError, Refusal
from rtensor._engine.core.opdef import Input, OpDef, OtherName, mixed, register
from rtensor._engine.core.static import Array
from rtensor._engine.ops.shape_rules import scalar_shape
from rtensor._engine.runtime.resources import HANDLE, OPAQUE, boxed
from rtensor.data._ragged_batches import PackedRows
from rtensor.data._sparse_batches import Packed

Items: TypeAlias = Iterator[Any]

DATASET = Input("input_dataset", OPAQUE)
CARRIED = ANY | {HANDLE, OPAQUE}


@dataclass(frozen=True)
class Visit:
    """One initialisation of an iterator, as a dataset in its pipeline sees it."""

    #: Where the variables are. There is none in eager mode, or for `reduce`.
    session: Any = None
    #: Whether other visits may have opened the same `Source`. An initializer's run makes new ones.
    reopens: bool = True
    is_optimized: bool = False
    is_repeated: bool = False
    #: Whether an epoch may be left unfinished, and another started.
    is_cut_short: bool = False
    #: The way here through the datasets that have several inputs, which may be the same dataset.
    path: tuple[int, ...] = ()
    #: What lasts from epoch to epoch. Each dataset that `flat_map` opens starts without any.
    memory: dict[Any, Any] = field(default_factory=dict)
    runners: dict[Any, Any] = field(default_factory=dict)
    #: Each reader downstream that would like to make elements early has a set here. See `note_effects`.
    watchers: tuple[set[Any], ...] = ()

    def note_effects(self, cause: Any) -> None:
        """Tell those readers of a generator or a function that could tell when it is called."""
        for effects in self.watchers:
            effects.add(cause)

    def recall(self, key: Any, make: Callable[[], Any]) -> Any:
        return _kept(self.memory, (key, self.path), make)

    def recall_in_any_branch(self, key: Any, make: Callable[[], Any]) -> Any:
        return _kept(self.memory, key, make)

    def runner(self, key: Any, make: Callable[[], Any]) -> Any:
        """It lasts as long as the initialisation, so a function's random ops go on in each inner dataset."""
        return _kept(self.runners, (key, self.path), make)

    def branch(self, number: int) -> Visit:
        return replace(self, path=(*self.path, number))

    def cut_short(self) -> Visit:
        return replace(self, is_cut_short=self.is_repeated)

    def inner(self) -> Visit:
        return replace(self, reopens=True, memory={})


def _kept(memory: dict[Any, Any], key: Any, make: Callable[[], Any]) -> Any:
    if key not in memory:
        memory[key] = make()
    return memory[key]


class Map(NamedTuple):
    """A function that can run on an element or on a batch."""

    #: From a visit, and whether it is to take batches, to the function.
    bind: Callable[[Visit, bool], Callable[[Any], Any]]
    #: It cannot fail and reads no variable, so it gives the same before and after any choosing or ordering.
    commutes: bool


@dataclass(frozen=True, eq=False)
class Source:
    #: Starts an epoch.
    open: Callable[[Visit], Items]
    #: If the elements are rows of these arrays, the items are just row numbers, and a batch of them is one `take`.
    table: Sequence[Array] | None = None
    #: For a shuffle: how to start an epoch when a `repeat` follows at once, which TensorFlow draws differently.
    open_repeatedly: Callable[[Visit], Callable[[], Items]] | None = None
    is_whole_table: bool = False
    #: Maps that the items have yet to go through. They are put off until a batch is complete.
    maps: tuple[Map, ...] = ()
    ends_with_map: bool = False

    @property
    def commutes(self) -> bool:
        return all(pending.commutes for pending in self.maps)

    def elements(self, visit: Visit) -> Items:
        if self.is_whole_table:
            return zip(*self.table or (), strict=True)
        return self.finished(self.open(visit), visit)

    def finished(self, items: Items, visit: Visit) -> Items:
        """The elements that these items stand for."""
        if table := self.table:
            items = ([column[row] for column in table] for row in items)
        for pending in self.maps:
            items = each(items, pending.bind(visit, False))
        return items

    def reordered(self, open: Callable[[Visit], Items]) -> Source:
        """Another choice or order of the same items. Unless the maps commute, each must keep its place among errors."""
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


#: The attrs that describe a dataset's elements. TensorFlow's readers of files have neither.
ELEMENT = {"output_types": attr.types.node_only, "output_shapes": attr.shapes.node_only}
PRIVATE_ELEMENT: dict[str, Any] = {name: declared.private for name, declared in ELEMENT.items()}
PRIVATE_TYPES = PRIVATE_ELEMENT["output_types"]


def register_dataset(
    op_type: str,
    inputs: Sequence[Input],
    make: Callable[..., Source],
    *other_names: str | OtherName,
    is_internal: bool = False,
    **attrs: Attr,
) -> None:
    """Register an op whose output is a dataset. `make` takes the inputs, with scalars for rank 0, and `attrs`."""

    def kernel(xp: Any, *arrays: Array, **settings: Any) -> Array:
        return boxed(make(*(x[()] for x in arrays), **settings))

    register(OpDef(
        op_type, tuple(inputs), scalar_shape, kernel, outputs=(OPAQUE,), dtypes=CARRIED,
        attrs=attrs | ELEMENT | attrs, output_names=("handle",), other_names=other_names,
        is_internal=is_internal, has_effects=True, self_checking=True,
    ))  # fmt: skip


def counts(*names: str) -> list[Input]:
    return [Input(name, int64) for name in names]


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
    table = [x.rows() if isinstance(x, Packed | PackedRows) else x for x in element]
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
        streams = [source.elements(visit.cut_short().branch(n)) for n, source in enumerate(sources)]
        for parts in zip(*streams, strict=False):
            failures = [part for part in parts if isinstance(part, OpError)]
            yield failures[0] if failures else [x for part in parts for x in part]

    return Source(open)


def _concatenate(*sources: Source) -> Source:
    return Source(lambda visit: (x for n, source in enumerate(sources) for x in source.elements(visit.branch(n))))


def _repeat(source: Source, count: int) -> Source:
    def open(visit: Visit) -> Items:
        visit = replace(visit, is_repeated=True)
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


def _prefetch(source: Source, size: int) -> Source:
    """It only keeps what comes before from fusing with what comes after."""
    return replace(source, open_repeatedly=None, ends_with_map=False)


def optimized(source: Source, *optimizations: Any) -> Source:
    """TensorFlow rewrites a pipeline here. Only two fusions show in results: shuffle with repeat, map with batch."""
    return replace(source, open=lambda visit: source.open(replace(visit, is_optimized=True)))


_COMPONENTS = [mixed("components", "Toutput_types")]
register_dataset(
    "TensorSliceDataset", _COMPONENTS, lambda *parts: _whole_table(shared(columns(parts))), output_types=PRIVATE_TYPES
)
register_dataset("TensorDataset", _COMPONENTS, _single, output_types=PRIVATE_TYPES)
register_dataset("RangeDataset", counts("start", "stop", "step"), _range)
register_dataset("ZipDataset", [Input("input_datasets", OPAQUE, is_list=True)], _zip)
register_dataset("ConcatenateDataset", [DATASET, Input("another_dataset", OPAQUE)], _concatenate)
register_dataset("RepeatDataset", [DATASET, *counts("count")], _repeat)
register_dataset(
    "PrefetchDataset",
    [DATASET, *counts("buffer_size")],
    _prefetch,
    slack_period=attr.int(0).node_only,
    legacy_autotune=attr.bool(True).node_only,
)
register_dataset(
    "OptimizeDataset",
    [DATASET, Input("optimizations", string)],
    optimized,
    optimization_configs=attr.strings(()).node_only,
)
register_dataset(
    "ModelDataset", [DATASET], lambda source: source, algorithm=attr.int(0).node_only, cpu_budget=attr.int(0).node_only
)
register_dataset(
    "IgnoreErrorsDataset", [DATASET],
    lambda source: Source(lambda visit: (x for x in source.elements(visit) if not isinstance(x, OpError))),
    "ExperimentalIgnoreErrorsDataset",
)  # fmt: skip
