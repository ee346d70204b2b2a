"""The transformations of datasets that remember what has come before."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.opdef import mixed
from rtensor.data._calls import bound
from rtensor.data._functions import Function
from rtensor.data._grouping import group_by_window
from rtensor.data._structure import Spec, encoded, flat
from rtensor.data.dataset import Dataset, made, settled_function
from rtensor.data.streams import DATASET, Items, Source, Visit, each, register_dataset, shared

Transformation = Callable[[Dataset], Dataset]


def _scan(source: Source, *arguments: Any, function: Function) -> Source:
    size, kept = len(flat(function.specs[0])), shared(arguments)

    def open(visit: Visit) -> Items:
        state, step = kept[:size], bound(function, kept[size:], visit)

        def advance(element: Any) -> Any:
            results = step([*state, *element])
            state[:] = shared(results[:size])
            return results[size:]

        return each(source.elements(visit), advance)

    return Source(open)


def _take_while(source: Source, *captured: Any, function: Function) -> Source:
    kept = shared(captured)

    def open(visit: Visit) -> Items:
        test = bound(function, kept, visit)
        tested = each(source.elements(visit.cut_short()), lambda element: element if test(element)[0] else None)
        return itertools.takewhile(lambda item: item is not None, tested)

    return Source(open)


def _unique(source: Source) -> Source:
    def open(visit: Visit) -> Items:
        seen = set()
        for item in source.elements(visit):
            if isinstance(item, OpError):
                yield item
            elif (key := item[0] if isinstance(item[0], bytes) else item[0].item()) not in seen:
                seen.add(key)
                yield item

    return Source(open)


register_dataset("ScanDataset", [DATASET, mixed("arguments", "Targuments")], _scan, function=attr.object)
register_dataset(
    "TakeWhileDataset", [DATASET, mixed("other_arguments", "Targuments")], _take_while, function=attr.object,
    predicate=attr.func.node_only,
)  # fmt: skip
register_dataset("UniqueDataset", [DATASET], _unique, "ExperimentalUniqueDataset")


def scan(initial_state: Any, scan_func: Callable[[Any, Any], Any]) -> Transformation:
    """The outputs of `scan_func(state, element)`, which gives the next state and an output."""

    def state_of(results: Any) -> Any:
        if type(results) is not tuple or len(results) != 2:
            raise TypeError(f"scan_func must return a pair of the new state and the output, but returns {results}.")
        return results[0]

    def transform(dataset: Dataset) -> Dataset:
        specs, state = encoded(initial_state)
        _, function = settled_function(scan_func, specs, dataset.element_spec, state_of)
        return made("ScanDataset", function.specs[1], dataset, state + function.captured, function=function)

    return transform


def take_while(predicate: Callable[..., Any]) -> Transformation:
    """The elements before the first for which `predicate` is false."""

    def transform(dataset: Dataset) -> Dataset:
        function = Function(predicate, dataset.element_spec)
        if function.specs not in (Spec(dtypes.bool, ()), Spec(dtypes.bool, None)):
            raise ValueError(f"`predicate` must return a scalar boolean tensor, but returns {function.specs}.")
        return made("TakeWhileDataset", dataset.element_spec, dataset, function.captured, function=function)

    return transform


def unique() -> Transformation:
    """Each integer or string, the first time that it comes."""

    def transform(dataset: Dataset) -> Dataset:
        kinds = dtypes.int32, dtypes.int64, dtypes.string
        if dataset.element_spec not in [Spec(dtype, dims) for dtype in kinds for dims in ((), None)]:
            raise TypeError(f"unique takes scalars of int32, int64 or string, not {dataset.element_spec}.")
        return made("UniqueDataset", dataset.element_spec, dataset)

    return transform


@dataclass
class Reducer:
    """`init_func(key)` is the first state, `reduce_func(state, element)` the next, and `finalize_func` of the last."""

    init_func: Callable[[Any], Any]
    reduce_func: Callable[[Any, Any], Any]
    finalize_func: Callable[..., Any]


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> Transformation:
    """One result for each key, in the order of the keys. It holds all elements until the input ends."""

    def reduced(key: Any, group: Dataset) -> Dataset:
        return Dataset.from_tensors(group.reduce(reducer.init_func(key), reducer.reduce_func))

    grouped = group_by_window(key_func, reduced, dtypes.int64.max)
    return lambda dataset: grouped(dataset).map(reducer.finalize_func)
