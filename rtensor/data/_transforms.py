"""The dataset ops that make new elements: by batching, or by calling a function."""

from __future__ import annotations

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rtensor.core import dtypes
from rtensor.core.dims import Dims, show
from rtensor.core.errors import DataLossError, OpError, Refusal
from rtensor.core.opdef import Input
from rtensor.core.static import Array
from rtensor.data._functions import Function
from rtensor.data._streams import (
    DATASET,
    Items,
    Map,
    Source,
    Visit,
    columns,
    counts,
    each,
    mixed,
    positive,
    register_dataset,
    shared,
)

AUTOTUNE = -1


def stacked(parts: Sequence[Any]) -> Array:
    """One component of several elements, along a new first axis."""
    first = parts[0]
    if isinstance(first, np.generic | np.ndarray):
        if (other := next((x for x in parts if np.shape(x) != first.shape), None) if first.ndim else None) is not None:
            raise Refusal(
                f"Cannot batch tensors with different shapes: {show(first.shape)} and {show(np.shape(other))}",
                "Pad them to one shape, as padded_batch and dynamic_pad=True do.",
            )
        return np.array(parts, first.dtype)
    return np.array(parts, object)


def padded(parts: Sequence[Any], dims: Dims, filler: Any) -> Array:
    """Like `stacked`, with each part padded at its ends: to `dims`, and where that has no size, to the largest."""
    shapes = [np.shape(x) for x in parts]
    assert dims is not None
    for shape in shapes:
        if len(shape) != len(dims) or any(
            size is not None and size < own for own, size in zip(shape, dims, strict=True)
        ):
            raise Refusal(f"Cannot pad an element of shape {show(shape)} to {show(dims)}", kind=DataLossError)
    if not dims:
        return stacked(parts)
    sizes = [max(own) if size is None else size for size, own in zip(dims, zip(*shapes, strict=True), strict=True)]
    batch = np.empty([len(parts), *sizes], parts[0].dtype)
    batch.fill(filler)
    for row, part in zip(batch, parts, strict=True):
        row[tuple(map(slice, part.shape))] = part
    return batch


def _groups(items: Items, size: int, drop_remainder: bool) -> Items:
    """Lists of `size` items. An error takes the place of the list that it interrupts."""
    group: list[Any] = []
    for item in items:
        if isinstance(item, OpError):
            yield item
            group = []
            continue
        group.append(item)
        if len(group) == size:
            yield group
            group = []
    if group and not drop_remainder:
        yield group


def _batch(source: Source, size: int, drop_remainder: bool) -> Source:
    size = positive(size, "batch_size")

    def at_once(group: list[Any]) -> list[Array]:
        if source.table:
            rows = np.array(group, np.intp)
            batch = [column.take(rows, axis=0) for column in source.table]
        else:
            batch = list(map(stacked, zip(*group, strict=True)))
        for pending in source.maps:
            batch = pending.of_batch(batch)
        return batch

    def groups(visit: Visit) -> Items:
        items = source.open(visit)
        if not source.table:
            return _groups(items, size, drop_remainder)
        numbers = iter(lambda: list(itertools.islice(items, size)), [])
        return (group for group in numbers if len(group) == size or not drop_remainder)

    return Source(lambda visit: each(groups(visit), at_once))


def _padded_batch(source: Source, size: int, *settings: Any) -> Source:
    size, count, drop_remainder = positive(size, "batch_size"), len(settings) // 2, settings[-1]
    shapes = [tuple(None if n < 0 else n for n in shape.tolist()) for shape in settings[:count]]

    def pad(group: list[Any]) -> list[Array]:
        return list(map(padded, zip(*group, strict=True), shapes, settings[count:-1]))

    return Source(lambda visit: each(_groups(source.elements(visit), size, drop_remainder), pad))


def _flattened(groups: Items) -> Items:
    return itertools.chain.from_iterable([group] if isinstance(group, OpError) else group for group in groups)


def _unbatch(source: Source) -> Source:
    return Source(lambda visit: _flattened(each(source.elements(visit), lambda x: zip(*columns(x), strict=True))))


def _window(source: Source, size: int, shift: int, stride: int, drop_remainder: bool) -> Source:
    span = (positive(size, "size") - 1) * positive(stride, "stride") + 1
    shift = positive(shift, "shift")

    def replay(components: Iterable[Any]) -> Source:
        return Source(lambda visit: zip(components))

    def open(visit: Visit) -> Items:
        items, held = each(source.elements(visit), shared), deque[Any]()
        while True:
            held.extend(itertools.islice(items, span - len(held)))
            if len(held) < (span if drop_remainder else 1):
                return
            window = list(held)[::stride]
            failures = [item for item in window if isinstance(item, OpError)]
            yield failures[0] if failures else list(map(replay, zip(*window, strict=True)))
            for _ in range(shift):
                held.popleft() if held else next(items, None)

    return Source(open)


def bound(function: Function, captured: Sequence[Any], visit: Visit) -> Callable[[Any], list[Any]]:
    """`function`, from element to element."""
    run = visit.recall(function, function.new_runner) if function.has_state else function.shared_runner
    return lambda element: run(*element, *captured)


def _map(source: Source, *captured: Any, function: Function) -> Source:
    kept = shared(captured)
    if of_batch := function.batch_runner:
        pending = Map(lambda element: function.shared_runner(*element, *kept), lambda batch: of_batch(*batch, *kept))
        return Source(source.open, source.table, maps=(*source.maps, pending))
    return Source(lambda visit: each(source.elements(visit), bound(function, kept, visit)))


def _filter(source: Source, *captured: Any, function: Function) -> Source:
    kept = shared(captured)

    def open(visit: Visit) -> Items:
        test = bound(function, kept, visit)
        return filter(None, each(source.elements(visit), lambda element: element if test(element)[0] else None))

    return Source(open)


def _inner_streams(source: Source, captured: Sequence[Any], function: Function) -> Callable[[Visit], Items]:
    outer = _map(source, *captured, function=function)
    return lambda visit: each(outer.elements(visit), lambda element: element[0].elements(Visit(is_optimized=False)))


def _flat_map(source: Source, *captured: Any, function: Function) -> Source:
    streams = _inner_streams(source, captured, function)
    return Source(lambda visit: _flattened(streams(visit)))


def _interleave(source: Source, *arguments: Any, function: Function) -> Source:
    *captured, cycle, block = arguments
    cycle = positive(os.cpu_count() if cycle == AUTOTUNE else cycle, "cycle_length")
    block, streams = positive(block, "block_length"), _inner_streams(source, captured, function)

    def open(visit: Visit) -> Items:
        waiting = (iter([x]) if isinstance(x, OpError) else x for x in streams(visit))
        turns: deque[Items | None] = deque()
        unopened = cycle
        while unopened or turns:
            stream = None if unopened else turns.popleft()
            unopened = max(0, unopened - 1)
            if (stream := stream or next(waiting, None)) is None:
                unopened = 0
                continue
            taken = 0
            for taken, item in enumerate(itertools.islice(stream, block), 1):  # noqa: B007
                yield item
            turns.append(stream if taken == block else None)

    return Source(open)


_DROP = Input("drop_remainder", dtypes.bool)
_CALLING = [DATASET, mixed("other_arguments", "Targuments")]
_CYCLING = [*_CALLING, *counts("cycle_length", "block_length")]
register_dataset("BatchDatasetV2", [DATASET, *counts("batch_size"), _DROP], _batch)
register_dataset(
    "PaddedBatchDatasetV2", [DATASET, *counts("batch_size"), mixed("padding", "Tpadding"), _DROP], _padded_batch
)
register_dataset("UnbatchDataset", [DATASET], _unbatch)
register_dataset("WindowDataset", [DATASET, *counts("size", "shift", "stride"), _DROP], _window)
register_dataset("MapDataset", _CALLING, _map, function=None)
register_dataset("FilterDataset", _CALLING, _filter, function=None)
register_dataset("FlatMapDataset", _CALLING, _flat_map, function=None)
register_dataset("InterleaveDataset", _CYCLING, _interleave, function=None)
# These two differ in a last input, a count of threads, which does not change the results.
register_dataset(
    "ParallelMapDataset", [*_CALLING, Input("num_parallel_calls", dtypes.int32)],
    lambda *inputs, function: _map(*inputs[:-1], function=function), function=None,
)  # fmt: skip
register_dataset(
    "ParallelInterleaveDatasetV2", [*_CYCLING, *counts("num_parallel_calls")],
    lambda *inputs, function: _interleave(*inputs[:-1], function=function), function=None,
)  # fmt: skip
