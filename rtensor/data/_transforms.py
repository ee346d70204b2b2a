"""The dataset ops that make new elements: by cutting or joining others, or by calling a function."""

from __future__ import annotations

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rtensor._engine.core import attr, dtypes
from rtensor._engine.core.errors import OpError
from rtensor._engine.core.opdef import Input, mixed
from rtensor.data._batching import DROP_REMAINDER
from rtensor.data._calls import bound
from rtensor.data._functions import Function
from rtensor.data.streams import (
    DATASET,
    Items,
    Map,
    Source,
    Visit,
    columns,
    counts,
    each,
    positive,
    register_dataset,
    shared,
)

AUTOTUNE = -1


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


def _map(source: Source, *captured: Any, function: Function) -> Source:
    kept = shared(captured)
    if function.for_batches:
        commutes = not (function.can_fail or function.has_effects)
        pending = Map(functools.partial(bound, function, kept), commutes)
        return Source(source.open, source.table, maps=(*source.maps, pending), ends_with_map=True)
    return Source(lambda visit: each(source.elements(visit), bound(function, kept, visit)), ends_with_map=True)


def _filter(source: Source, *captured: Any, function: Function) -> Source:
    kept = shared(captured)

    def open(visit: Visit) -> Items:
        test = bound(function, kept, visit)
        return filter(None, each(source.elements(visit), lambda element: element if test(element)[0] else None))

    return Source(open)


def _inner_streams(source: Source, captured: Sequence[Any], function: Function) -> Callable[[Visit], Items]:
    outer = _map(source, *captured, function=function)
    return lambda visit: each(outer.elements(visit), lambda element: element[0].elements(visit.inner()))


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


_CALLING = [DATASET, mixed("other_arguments", "Targuments")]
_CYCLING = [*_CALLING, *counts("cycle_length", "block_length")]
_FUNCTION: dict[str, Any] = {"function": attr.object, "f": attr.func.node_only}
_ON, _OFF = attr.bool(True).node_only, attr.bool(False).node_only
register_dataset("UnbatchDataset", [DATASET], _unbatch, "ExperimentalUnbatchDataset")
register_dataset("WindowDataset", [DATASET, *counts("size", "shift", "stride"), DROP_REMAINDER], _window)
register_dataset("MapDataset", _CALLING, _map, **_FUNCTION, use_inter_op_parallelism=_ON, preserve_cardinality=_OFF)
register_dataset("FilterDataset", _CALLING, _filter, function=attr.object, predicate=attr.func.node_only)
register_dataset("FlatMapDataset", _CALLING, _flat_map, **_FUNCTION)
register_dataset("InterleaveDataset", _CYCLING, _interleave, **_FUNCTION)
# These two differ in a last input, a count of threads, which does not change the results.
register_dataset(
    "ParallelMapDataset", [*_CALLING, Input("num_parallel_calls", dtypes.int32)],
    lambda *inputs, function: _map(*inputs[:-1], function=function),
    **_FUNCTION, use_inter_op_parallelism=_ON, sloppy=_OFF, preserve_cardinality=_OFF,
)  # fmt: skip
register_dataset(
    "ParallelInterleaveDatasetV2", [*_CYCLING, *counts("num_parallel_calls")],
    lambda *inputs, function: _interleave(*inputs[:-1], function=function), **_FUNCTION, sloppy=_OFF,
)  # fmt: skip
